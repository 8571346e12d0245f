//! Whether a message changes something that stood: a rule, a value or a choice.

use crate::probe::Probe;

/// By words alone, since an embedding made it no better.
const PROBE: Probe<2> = Probe { weights: &[include_bytes!("../probes/changes-0.i8")] };

/// The probe's classes, in its order.
pub const CLASSES: [&str; 2] = ["none", "change"];

/// The logarithm of the odds that it does. `speaker` is as [`crate::halls::speaker`] gives it.
pub fn odds_of_change(text: &str, speaker: &str) -> f32 {
    let [none, change] = PROBE.judge(text, speaker, None);
    (change.max(f32::EPSILON) / none.max(f32::EPSILON)).ln()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_is_told_from_talk_of_the_same_matter() {
        let odds = |text| odds_of_change(text, "person");
        assert!(odds("Exports are too slow at noon, so run them at midnight instead.") > 1.0);
        assert!(odds("Does the export still run at noon? Add a test for that.") < -1.0);
    }
}
