apiVersion: v2
name: site
description: A web server with one page
version: 1.0.0
appVersion: "1.29"
