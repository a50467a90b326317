name: reverse-proxy
runtime: nodejs
description: nginx configuration for local services, with a generated password for the private ones

config:
  # Each is served as NAME.DOMAIN.
  sites:
    value:
      app: {port: 3000}
      metrics: {port: 9090, private: true}
  domain: localhost
