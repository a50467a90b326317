// Lets plumb give this program a configuration that is too large for the variables in which the
// SDK looks for it. The limit applies only when a process starts, so they are set from inside.
package main

import (
	plumbjson "encoding/json"
	plumbos "os"
)

func init() {
	// plumb looks for this name in a prebuilt binary.
	const request = "PLUMB_CONFIG_ON_STDIN"
	if plumbos.Getenv(request) == "" {
		return
	}
	variables := map[string]string{request: ""}
	if err := plumbjson.NewDecoder(plumbos.Stdin).Decode(&variables); err != nil {
		panic(err)
	}
	for name, value := range variables {
		if err := plumbos.Setenv(name, value); err != nil {
			panic(err)
		}
	}
}
