//! The escapes of ANSI-C quoting, `$'…'`.

use toolgate_domain::wildcard::HOLE;

/// Decodes the inside of `$'…'`. Bytes that are not UTF-8 become holes.
pub(crate) fn decode_escapes(text: &str) -> String {
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        bytes.extend(before.bytes());
        let length = bytes.len();
        rest = decode_one(after, &mut bytes);
        // A NUL ends the string.
        if bytes.get(length) == Some(&0) {
            bytes.truncate(length);
            rest = "";
        }
    }
    bytes.extend(rest.bytes());
    let chunks = bytes.utf8_chunks();
    chunks.flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().first().map(|_| HOLE))).collect()
}

/// Decodes what follows a backslash, and gives the text after it.
fn decode_one<'t>(text: &'t str, bytes: &mut Vec<u8>) -> &'t str {
    let low_byte = |(value, rest): (u32, &'t str)| (value.to_le_bytes()[0], rest);
    let decoded = match text.as_bytes() {
        [b'0'..=b'7', ..] => number(text, 8, 3).map(low_byte),
        [b'x', b'{', ..] => {
            let (byte, rest) = number(&text[2..], 16, usize::MAX).map_or((0, &text[2..]), low_byte);
            Some((byte, rest.strip_prefix('}').unwrap_or(rest)))
        }
        [b'x', ..] => number(&text[1..], 16, 2).map(low_byte),
        [letter @ (b'u' | b'U'), ..] => {
            if let Some((value, rest)) = number(&text[1..], 16, if *letter == b'u' { 4 } else { 8 }) {
                bytes.extend(char::from_u32(value).map_or(vec![0xff], |found| found.to_string().into_bytes()));
                return rest;
            }
            None
        }
        [b'c', b'\\', b'\\', ..] => Some((0x1c, &text[3..])),
        [b'c', letter, ..] if letter.is_ascii() => {
            Some((if *letter == b'?' { 0x7f } else { letter & 0x1f }, &text[2..]))
        }
        [letter, ..] => {
            let place = b"abeEfnrtv\\'\"?".iter().position(|known| known == letter);
            place.map(|place| (b"\x07\x08\x1b\x1b\x0c\n\r\t\x0b\\'\"?"[place], &text[1..]))
        }
        [] => None,
    };
    let (byte, rest) = decoded.unwrap_or((b'\\', text));
    bytes.push(byte);
    rest
}

fn number(text: &str, radix: u32, most_digits: usize) -> Option<(u32, &str)> {
    let digits = text.chars().take(most_digits).map_while(|digit| digit.to_digit(radix));
    let (count, value) =
        digits.fold((0, 0u32), |(count, value), digit| (count + 1, value.wrapping_mul(radix).wrapping_add(digit)));
    (count > 0).then(|| (value, &text[count..]))
}
