# shellcheck shell=bash disable=SC2154
# A Kubernetes control plane, Helm, and Pulumi's published Kubernetes SDKs, whose programs must run
# on our provider. crates/testkit/src/services/cluster.rs knows the same layout.

kubernetes_specs=(etcd=3.4.16 kubernetes-server=1.34.3)
helm_spec=kubernetes-helm=4.2.0
kubernetes_python=(
  pulumi-kubernetes==4.34.2 parver==0.5 Arpeggio==2.0.2 attrs==25.3.0
  requests==2.32.5 certifi==2025.8.3 charset-normalizer==3.4.3 idna==3.10 urllib3==2.5.0
)
kubernetes_node=@pulumi/kubernetes@4.34.2
kubernetes_node_needs=(glob@12.0.0 shell-quote@1.8.3)
node_spec=$(sed -n 's/^node_spec=//p' scripts/tools/languages.sh)

# The package shares Pulumi's SDK with the programs, so it is unpacked instead of installed.
install_kubernetes_node() (
  PATH=$cache/node/bin:$PATH
  mkdir -p "$cache/kubernetes-node"
  cd "$cache/kubernetes-node" || exit
  npm install --prefix . --silent --no-audit --no-fund --ignore-scripts --no-package-lock \
    "${kubernetes_node_needs[@]}"
  mkdir -p node_modules/@pulumi/kubernetes
  archive=$(npm pack --silent "$kubernetes_node")
  tar -xzf "$archive" --strip-components 1 -C node_modules/@pulumi/kubernetes
  rm "$archive"
  ln -s "$cache/languages/node/node_modules/@pulumi/pulumi" node_modules/@pulumi/pulumi
)

once kubernetes "${kubernetes_specs[*]}" conda_environment "$cache/kubernetes" "${kubernetes_specs[@]}"
once helm "$helm_spec" conda_environment "$cache/helm" "$helm_spec"
once kubernetes-python "${kubernetes_python[*]}" "$cache/python/bin/python" -m pip install --quiet \
  --disable-pip-version-check --no-deps --target "$cache/kubernetes-python" "${kubernetes_python[@]}"
once node "$node_spec" conda_environment "$cache/node" "$node_spec"
once kubernetes-node "$kubernetes_node ${kubernetes_node_needs[*]}" install_kubernetes_node
