//! A state that has been outside the backend, where a person or a script may have changed it.

use plumb_checkpoint::Document;
use plumb_diag::{Diagnostic, JsonFault, SourceFile};

/// Of two equal keys the parser would keep the last, and so could lose resources.
pub fn decode(name: &str, bytes: Vec<u8>) -> Result<Document, Diagnostic> {
    let text = plumb_diag::decode(name, bytes)?.text;
    let Some(fault) = JsonFault::find(&text) else {
        return plumb_checkpoint::decode(name, text.into_bytes());
    };
    let file = SourceFile::new(name, text);
    file.conceal(vec![0..usize::MAX; 1]);
    Err(fault.report(name, &file))
}
