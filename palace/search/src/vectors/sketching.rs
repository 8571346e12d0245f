//! Keeping the sketches in step with the passages.

use loci_core::{Error, IndexFault, Result};
use loci_store::Queries;

use super::sketches::{Segment, Sketches, Tail, Visit};
use super::{END, SHORT_BACKLOG, Vectors, mean, unpack};

/// So many passages without sketches are scanned in under a millisecond. A new tail waits for more, to
/// have a fair centre.
const SHORT_WAIT: u64 = 512;
const FIRST_WAIT: u64 = 2048;

/// The tail's centre is taken from about this many passages.
const CENTRE_SAMPLE: u64 = 4096;

pub struct Sketching<'a>(&'a Vectors);

impl Vectors {
    pub fn sketching(&self) -> Sketching<'_> {
        Sketching(self)
    }
}

impl std::ops::Deref for Sketching<'_> {
    type Target = Vectors;

    fn deref(&self) -> &Vectors {
        self.0
    }
}

impl Sketching<'_> {
    /// Whether every search scans more passages than one would sketch on its way.
    pub fn is_slow(&self) -> Result<bool> {
        self.nth_after(self.state()?.sketches.last(), SHORT_BACKLOG).map(|it| it.is_some())
    }

    pub(super) fn lacks_sketches(&self) -> Result<bool> {
        let sketches = self.state()?.sketches;
        Ok(!sketches.are_whole(&self.path)
            || sketches.tail.as_ref().is_some_and(|tail| !tail.is_sound(&self.path))
            || self.nth_after(sketches.last(), FIRST_WAIT)?.is_some()
            || self.next_to_seal(&sketches)?.is_some())
    }

    /// Makes all that is due. Each segment takes about a second.
    pub fn sketch_all(&self) -> Result<()> {
        self.reseal(|segment| Ok(!segment.file.is_whole(&self.path)))?;
        let mut sketches = self.state()?.sketches;
        while let Some(last) = self.next_to_seal(&sketches)? {
            let lost = || Error::Index("passages have lost their vectors".to_owned());
            sketches.segments.push(self.seal(sketches.sealed_to(), last)?.ok_or_else(lost)?);
            sketches.tail = None;
            self.save(&sketches)?;
        }
        self.sketch_tail(u64::MAX)
    }

    /// Adds the passages that wait, unless they are more than `most`. As the tail grows, all of it is
    /// sketched again around a better centre.
    pub(super) fn sketch_tail(&self, most: u64) -> Result<()> {
        let mut sketches = self.state()?.sketches;
        let is_dropped = sketches.tail.take_if(|tail| !tail.is_sound(&self.path)).is_some();
        let after = sketches.last();
        let fewest = if sketches.tail.is_some() { SHORT_WAIT } else { FIRST_WAIT + 1 };
        if self.last_passage()?.saturating_sub(after) > most {
            return Ok(());
        }
        let waiting = self.count_between(after, END)?;
        if waiting < fewest {
            return if is_dropped { self.save(&sketches) } else { Ok(()) };
        }
        let tail = match &mut sketches.tail {
            Some(tail) => tail,
            none => {
                let centre = mean(&self.sample(after, END, waiting.div_ceil(CENTRE_SAMPLE))?);
                none.insert(Tail::new(after, centre, waiting))
            }
        };
        tail.extend(&self.path, |add| self.scan(after, END, add))?;
        self.save(&sketches)
    }

    /// Leaves no trace of the passages that are gone. Only the files that had one are made again.
    pub(super) fn drop_stray_sketches(&self) -> Result<()> {
        self.reseal(|segment| {
            Ok(self.count_between(segment.after, segment.last)? != segment.count)
        })?;
        let mut sketches = self.state()?.sketches;
        if let Some(tail) = &sketches.tail
            && (tail.has_leftovers(&self.path)
                || self.count_between(sketches.sealed_to(), tail.last)? != tail.count)
        {
            sketches.tail = None;
        }
        self.save(&sketches)?;
        self.sketch_all()
    }

    fn reseal(&self, is_due: impl Fn(&Segment) -> Result<bool>) -> Result<()> {
        let mut sketches = self.state()?.sketches;
        for at in (0..sketches.segments.len()).rev() {
            let segment = &sketches.segments[at];
            if is_due(segment)? {
                let anew = self.seal(segment.after, segment.last)?;
                sketches.segments.splice(at..=at, anew);
                self.save(&sketches)?;
            }
        }
        Ok(())
    }

    /// None if no passage is left there.
    fn seal(&self, after: u64, last: u64) -> Result<Option<Segment>> {
        let sample = self.sample(after, last, Segment::SAMPLED)?;
        let fill = |add: Visit| self.scan(after, last, add);
        (!sample.is_empty())
            .then(|| Segment::seal(&self.path, [after, last], sample, fill))
            .transpose()
    }

    fn save(&self, sketches: &Sketches) -> Result<()> {
        self.write(|state| {
            state.sketches = sketches.clone();
            Ok(())
        })?;
        sketches.remove_others(&self.path);
        Ok(())
    }

    /// The last passage of the next segment, if there are enough for one.
    fn next_to_seal(&self, sketches: &Sketches) -> Result<Option<u64>> {
        self.nth_after(sketches.sealed_to(), Segment::SIZE - 1)
    }

    fn nth_after(&self, after: u64, nth: u64) -> Result<Option<u64>> {
        // The first condition is known at once, and spares the count.
        let sql = "SELECT no FROM passages WHERE (SELECT max(no) FROM passages) > ?1 + ?2 AND no > ?1 ORDER BY no LIMIT 1 OFFSET ?2";
        self.db.value(sql, [after, nth]).in_index()
    }

    pub(super) fn last_passage(&self) -> Result<u64> {
        Ok(self.db.value("SELECT coalesce(max(no), 0) FROM passages", []).in_index()?.unwrap_or(0))
    }

    pub(super) fn count_between(&self, after: u64, last: u64) -> Result<u64> {
        let sql = "SELECT count(*) FROM passages WHERE no > ? AND no <= ?";
        Ok(self.db.value(sql, [after, last]).in_index()?.unwrap_or(0))
    }

    /// The vectors of the first passage there, and of about one in `step`. The choice is scrambled,
    /// since speakers take turns.
    fn sample(&self, after: u64, last: u64, step: u64) -> Result<Vec<Vec<f32>>> {
        let sql = "SELECT numbers FROM passages p CROSS JOIN vectors v ON v.no = p.vector WHERE p.no > ?1 AND p.no <= ?2
                   AND ((p.no * 1327217885 >> 16) % ?3 = 0 OR p.no = (SELECT min(no) FROM passages WHERE no > ?1))";
        self.db.rows(sql, [after, last, step], |row| unpack(row, 0)).in_index()
    }
}

#[cfg(test)]
mod tests;
