//! No federate can give an object a name that the RTI had picked. So a replay changes such names
//! to others of the same length, and does the same where a value holds one.

use bytes::Bytes;

const PICKED: &str = "HLAobject";
const REPLAYED: &str = "RECobject";

pub fn of_object(recorded: &str) -> String {
    recorded.strip_prefix(PICKED).map_or(recorded.into(), |number| format!("{REPLAYED}{number}"))
}

/// In strings of one byte to a character, and of two.
pub fn within(value: Bytes) -> Bytes {
    let mut changed = None;
    for (start, _) in value.iter().enumerate().filter(|(_, it)| **it == PICKED.as_bytes()[0]) {
        for width in [1, 2] {
            let mut letters = value[start..].iter().step_by(width);
            if PICKED.bytes().all(|it| letters.next() == Some(&it))
                && letters.next().is_some_and(u8::is_ascii_digit)
            {
                let places = changed.get_or_insert_with(|| value.to_vec())[start..]
                    .iter_mut()
                    .step_by(width);
                places.zip(REPLAYED.bytes()).for_each(|(place, letter)| *place = letter);
            }
        }
    }
    changed.map_or(value, Bytes::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_picked_names_change() {
        let wide = |text: &str| Bytes::from_iter(text.bytes().flat_map(|it| [0, it]));
        let (before, after) =
            ("HLAobject7 HLAobjectRoot HLAobject", "RECobject7 HLAobjectRoot HLAobject");
        assert_eq!((within(before.into()), within(wide(before))), (after.into(), wide(after)));
        assert_eq!([of_object("HLAobject7"), of_object("ball")], ["RECobject7", "ball"]);
    }
}
