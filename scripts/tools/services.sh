# shellcheck shell=bash disable=SC2154
# The servers that tests start on loopback. crates/testkit/src/services knows the same layout.

server_specs=(minio-server=2025.01.20 vault=2.0.1)
postgres_spec=postgresql=18.6
# The `server` extra would bring what every AWS service needs, ten times as much.
moto_specs=('moto[dynamodb,ec2,iam,kms,logs,s3,sns,ssm,sts]==5.2.7' flask flask-cors)
azurite_spec=azurite@3.35.0

install_azurite() {
  mkdir -p "$cache/azurite"
  PATH=$cache/node/bin:$PATH npm install --prefix "$cache/azurite" --silent --no-audit --no-fund \
    --ignore-scripts --omit=dev --no-package-lock "$azurite_spec"
}

# Root runs it as `nobody`, who cannot enter root's home folder, and it does not work once moved.
install_postgres() {
  local folder=$cache
  if ((EUID == 0)); then
    folder=$(mktemp -d /var/tmp/plumb-test.XXXXXX)
    chmod a+rx "$folder"
    ln -s "$folder/postgres" "$cache/postgres"
  fi
  conda_environment "$folder/postgres" "$postgres_spec"
}

once servers "${server_specs[*]}" conda_environment "$cache/servers" "${server_specs[@]}"
once postgres "$postgres_spec for user $EUID" install_postgres
once moto "${moto_specs[*]}" python_environment "$cache/conda/bin/python" "$cache/moto" "${moto_specs[@]}"
once azurite "$azurite_spec" install_azurite
