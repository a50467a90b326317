//! The marker strings by which Pulumi tells special values from plain ones.

/// The object key that holds one of the signatures below.
pub const KEY: &str = "4dabf18193072939515e22adb298388d";
pub const SECRET: &str = "1b47061264138c4ac30d75fd1eb44270";
pub const ASSET: &str = "c44067f5952c0a294b673a41bacd8c17";
pub const ARCHIVE: &str = "0def7320c3a5731c473e5ecbe6d01bc7";
pub const RESOURCE_REFERENCE: &str = "5cf8f73096256a8f31e491e813e4eb8e";
pub const OUTPUT_VALUE: &str = "d0e6a833031e9bbcd3f4e8bde6ca49a4";
pub const BYTE_STRING: &str = "803fd3297a5875dc03ca845dda5d2a98";
/// NaN and the infinities, in stored state only.
pub const FLOAT_BITS: &str = "8ad145fe-0d11-4827-bfd7-1abcbf086f5c";

/// The string that stands for an unknown value of any type.
pub const UNKNOWN: &str = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

/// Unknown bool, number, array, object, asset and archive.
const TYPED_UNKNOWNS: [&str; 6] = [
    "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7",
    "3eeb2bf0-c639-47a8-9e75-3b44932eb421",
    "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2",
    "dd056dcd-154b-4c76-9bd3-c8f88648b5ff",
    "030794c1-ac77-496b-92df-f27374a8bd58",
    "e48ece36-62e2-4504-bad9-02848725956a",
];

pub fn is_unknown(text: &str) -> bool {
    text.len() == UNKNOWN.len() && (text == UNKNOWN || TYPED_UNKNOWNS.contains(&text))
}
