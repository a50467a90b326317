# shellcheck shell=bash disable=SC2154
# The browser that opens the page of `preview --html`. Firefox's package does not name the
# libraries that it loads.

browser_specs=(firefox=157.0 geckodriver=0.37.1 gtk3 alsa-lib dbus xorg-libxtst)
once browser "${browser_specs[*]}" conda_environment "$cache/browser" "${browser_specs[@]}"
