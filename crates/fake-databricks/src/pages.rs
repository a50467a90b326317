//! Lists, a page at a time.

use serde_json::{Value as Json, json};

use crate::http::{Outcome, Refusal};

const USUAL_SIZE: usize = 20;
const LARGEST_SIZE: usize = 100;

/// Where the page that a query asks for starts.
pub(crate) fn offset(query: &Json) -> Outcome<usize> {
    let Some(token) = query["page_token"].as_str() else { return Ok(0) };
    let offset =
        token.strip_prefix("from/").and_then(|rest| rest.strip_suffix("+=")?.parse::<u32>().ok());
    offset.map(|offset| offset as usize).ok_or_else(|| Refusal::invalid("Invalid page token"))
}

/// Like the service's, it has characters that a query must escape.
pub(crate) fn token(offset: usize) -> Json {
    format!("from/{offset}+=").into()
}

/// `size_key` is the query's key for the length of a page.
pub(crate) fn page(
    key: &str,
    items: impl Iterator<Item = Json>,
    query: &Json,
    size_key: &str,
) -> Outcome {
    let size = query[size_key].as_str().map_or(Some(USUAL_SIZE), |size| size.parse().ok());
    let size = size.filter(|size| (1..=LARGEST_SIZE).contains(size));
    let size = size
        .ok_or_else(|| Refusal::invalid(format!("{size_key} must be from 1 to {LARGEST_SIZE}")))?;
    let (start, mut reply) = (offset(query)?, json!({}));
    let mut items: Vec<_> = items.skip(start).take(size + 1).collect();
    if items.len() > size {
        items.pop();
        reply["next_page_token"] = token(start + size);
    }
    if !items.is_empty() {
        reply[key] = items.into();
    }
    Ok(reply)
}
