//! HTTP with TLS, retries and proxies.
