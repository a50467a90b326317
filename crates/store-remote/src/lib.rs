//! State in buckets and in PostgreSQL.
