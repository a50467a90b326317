use std::io::{self, Write};

use plumb_limits::Limit;
use ruzstd::decoding::StreamingDecoder;
use ruzstd::encoding::CompressionLevel;

/// How checkpoints and history are written. Reading tells the codec from the bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Compression {
    #[default]
    None,
    Gzip,
    Zstd,
}

impl Compression {
    pub(crate) const ALL: [Compression; 3] = [Self::None, Self::Gzip, Self::Zstd];

    pub(crate) fn extension(self) -> &'static str {
        match self {
            Self::None => "",
            Self::Gzip => ".gz",
            Self::Zstd => ".zst",
        }
    }

    pub(crate) fn compress(self, bytes: Vec<u8>) -> io::Result<Vec<u8>> {
        // What could not be read again must not take the place of what can.
        Limit::STATE.admit("it", bytes.len() as u64)?;
        match self {
            Self::None => Ok(bytes),
            Self::Gzip => {
                let mut encoder =
                    flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
                encoder.write_all(&bytes)?;
                encoder.finish()
            }
            Self::Zstd => {
                // This encoder is young, and a state is too dear to take its word.
                let packed =
                    ruzstd::encoding::compress_to_vec(&bytes[..], CompressionLevel::Fastest);
                let intact = decompress(packed.clone())? == bytes;
                intact
                    .then_some(packed)
                    .ok_or_else(|| io::Error::other("zstd did not keep the data intact"))
            }
        }
    }
}

pub(crate) fn decompress(bytes: Vec<u8>) -> io::Result<Vec<u8>> {
    match bytes[..] {
        [0x1f, 0x8b, ..] => Limit::STATE.expand("its content", |plain| {
            io::copy(&mut flate2::read::MultiGzDecoder::new(&bytes[..]), plain).map(drop)
        }),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => Limit::STATE.expand("its content", |plain| {
            let mut reader = StreamingDecoder::new(&bytes[..]).map_err(io::Error::other)?;
            io::copy(&mut reader, plain)?;
            let stored = reader.decoder.get_checksum_from_data();
            if stored.is_some() && stored != reader.decoder.get_calculated_checksum() {
                return Err(io::Error::other("the data does not match its checksum"));
            }
            Ok(())
        }),
        _ => Ok(bytes),
    }
}
