name: wireguard
runtime: go
description: Keys and wg-quick files for a WireGuard server and its peers

config:
  # Where peers reach the server.
  endpoint: vpn.example.com:51820
  # Each peer's last byte in 10.8.0.0/24.
  peers:
    value: {laptop: 2, phone: 3}
