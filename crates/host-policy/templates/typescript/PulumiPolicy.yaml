runtime: nodejs
version: 0.0.1
