//! A request's body without its `Content-Encoding`.

use std::io::{self, Read};

use bytes::Bytes;
use flate2::read::MultiGzDecoder;
use merak_wire::limits::MESSAGE_BYTES;
use ruzstd::decoding::StreamingDecoder;

pub fn decode(encoding: &str, body: &Bytes) -> io::Result<Bytes> {
    let mut plain = Vec::new();
    match encoding.trim().to_ascii_lowercase().as_str() {
        "" | "identity" => return Ok(body.clone()),
        "gzip" | "x-gzip" => append(MultiGzDecoder::new(&body[..]), &mut plain)?,
        "zstd" => {
            let mut frames = &body[..];
            while !frames.is_empty() {
                append(StreamingDecoder::new(&mut frames).map_err(io::Error::other)?, &mut plain)?;
            }
        }
        _ => return Err(io::Error::other("only gzip and zstd are read")),
    }
    Ok(plain.into())
}

fn append(decoder: impl Read, plain: &mut Vec<u8>) -> io::Result<()> {
    decoder.take((MESSAGE_BYTES + 1 - plain.len()) as u64).read_to_end(plain)?;
    if plain.len() > MESSAGE_BYTES {
        return Err(io::Error::other(format!("it is past the limit of {} MiB", MESSAGE_BYTES >> 20)));
    }
    Ok(())
}
