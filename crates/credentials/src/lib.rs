//! Sign-in to AWS, Google Cloud and Azure.
