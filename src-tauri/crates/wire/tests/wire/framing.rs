use merak_wire::framing::{Piece, Splitter};
use merak_wire::sse::Event;
use proptest::prelude::*;

fn split(mut splitter: Splitter, bytes: &[u8], chunk: usize) -> Vec<Piece> {
    let mut pieces: Vec<_> = bytes.chunks(chunk).flat_map(|chunk| splitter.push(chunk)).collect();
    pieces.extend(splitter.finish().map(Piece::Whole));
    pieces
}

fn bytes_of(piece: &Piece) -> &[u8] {
    let (Piece::Whole(bytes) | Piece::Oversized(bytes)) = piece;
    bytes
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn no_byte_is_lost_however_a_stream_is_chunked(text in "[ab:\r\n]{0,80}", chunk in 1..9usize) {
        for splitter in [Splitter::lines(1000), Splitter::events(1000)] {
            let joined: Vec<u8> = split(splitter, text.as_bytes(), chunk).iter().flat_map(bytes_of).copied().collect();
            prop_assert_eq!(joined, text.as_bytes());
        }
    }

    #[test]
    fn events_survive_any_line_end_and_chunking(
        sent in prop::collection::vec("[a-z{}\":]{1,12}", 0..6),
        end in prop::sample::select(&["\n", "\r\n", "\r"][..]),
        chunk in 1..9usize,
    ) {
        let stream: String = sent.iter().map(|data| format!(": hi{end}id: 1{end}data: {data}{end}{end}")).collect();
        let pieces = split(Splitter::events(1000), stream.as_bytes(), chunk);
        let received: Vec<_> = pieces.iter().filter_map(|piece| Event::parse(bytes_of(piece)).message()).collect();
        prop_assert_eq!(received, sent);
    }
}

#[test]
fn an_oversized_line_is_reported_once_and_the_next_is_whole() {
    let pieces = split(Splitter::lines(8), b"0123456789abcdefghij\nnext\n", 3);
    assert_eq!(pieces, [Piece::Oversized(b"012345678".into()), Piece::Whole(b"next\n".into())]);
}
