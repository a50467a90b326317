//! PBKDF2 with HMAC-SHA-256, for a key of one block.
//!
//! Every command that changes a stack runs a million rounds. Here a round is two calls of the
//! compression function; the libraries' rounds also buffer, pad and copy, and take 30-40% longer.

use std::slice;

use aws_lc_rs::{digest, hmac};
use sha2::block_api::compress256;
use zeroize::Zeroizing;

type State = [u32; 8];

const BLOCK_BYTES: usize = 64;
const HASH_BYTES: usize = 32;
const SHA256_START: State = [
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
];

pub(crate) fn pbkdf2(passphrase: &[u8], salt: &[u8], rounds: u32) -> Zeroizing<[u8; HASH_BYTES]> {
    let key = hmac::Key::new(hmac::HMAC_SHA256, passphrase);
    let first = hmac::sign(&key, &[salt, &1_u32.to_be_bytes()].concat());
    let (inner, outer) = (keyed(passphrase, 0x36), keyed(passphrase, 0x5c));

    // Both hashes of a round end in a block of this form: a hash, the padding, and the bit count.
    let mut block = Zeroizing::new([0; BLOCK_BYTES]);
    block[..HASH_BYTES].copy_from_slice(first.as_ref());
    block[HASH_BYTES] = 0x80;
    let bits = 8 * (BLOCK_BYTES + HASH_BYTES) as u64;
    block[BLOCK_BYTES - 8..].copy_from_slice(&bits.to_be_bytes());

    let mut derived = Zeroizing::new([0; HASH_BYTES]);
    derived.copy_from_slice(first.as_ref());
    for _ in 1..rounds {
        finish(*inner, &mut block);
        finish(*outer, &mut block);
        derived.iter_mut().zip(*block).for_each(|(byte, next)| *byte ^= next);
    }
    derived
}

/// The state after HMAC's first block, which is the key under `pad`.
fn keyed(passphrase: &[u8], pad: u8) -> Zeroizing<State> {
    let hashed = digest::digest(&digest::SHA256, passphrase);
    let key = if passphrase.len() > BLOCK_BYTES { hashed.as_ref() } else { passphrase };
    let mut block = Zeroizing::new([pad; BLOCK_BYTES]);
    block.iter_mut().zip(key).for_each(|(byte, key)| *byte ^= key);
    let mut state = Zeroizing::new(SHA256_START);
    compress256(&mut state, slice::from_ref(&block));
    state
}

/// Puts the hash in place of the one that `block` starts with.
fn finish(mut state: State, block: &mut [u8; BLOCK_BYTES]) {
    compress256(&mut state, slice::from_ref(block));
    for (bytes, word) in block.as_chunks_mut().0.iter_mut().zip(state) {
        *bytes = word.to_be_bytes();
    }
}

#[cfg(test)]
mod tests {
    use aws_lc_rs::pbkdf2::{PBKDF2_HMAC_SHA256, derive};

    #[test]
    fn the_key_is_the_librarys_for_any_length_of_passphrase_and_salt() {
        let bytes: Vec<u8> = (0..=200).collect();
        for length in 0..bytes.len() {
            let (passphrase, salt) = bytes.split_at(length);
            for rounds in [1_u32, 2, 3, 50] {
                let mut expected = [0; 32];
                let count = rounds.try_into().unwrap();
                derive(PBKDF2_HMAC_SHA256, count, salt, passphrase, &mut expected);
                assert_eq!(*super::pbkdf2(passphrase, salt, rounds), expected, "{length}");
            }
        }
    }
}
