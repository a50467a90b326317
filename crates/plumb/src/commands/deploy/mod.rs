//! What `up`, `preview`, `refresh`, `destroy` and `import` share.
