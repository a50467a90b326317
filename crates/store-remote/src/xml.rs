//! What the answers of S3 and of Azure have in common.

use plumb_net::Answer;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::driver::{Failure, Outcome};

/// Empty for an answer that is not the service's refusal.
#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub(crate) struct Refusal {
    pub code: String,
    pub message: String,
}

pub(crate) fn parse<T: DeserializeOwned>(answer: &Answer) -> Outcome<T> {
    // Azure starts its documents with a byte order mark.
    let document = answer.body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&answer.body);
    quick_xml::de::from_reader(document).map_err(|_| Failure::garbled())
}

pub(crate) fn refusal(answer: &Answer) -> Refusal {
    let refusal: Refusal = parse(answer).unwrap_or_default();
    Refusal { code: answer.header("x-ms-error-code").map_or(refusal.code, String::from), ..refusal }
}

pub(crate) fn entity_tag(answer: &Answer) -> String {
    answer.header("etag").unwrap_or_default().to_owned()
}
