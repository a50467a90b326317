//! The three-way classifier: a verdict and a reason for each field.
