//! Finding the passages that are nearest to a query.

use std::collections::HashMap;
use std::ops::Range;

use loci_core::{DrawerNo, IndexFault, Result};
use loci_store::Queries;

use super::{END, Vectors, dot, unpack};
use crate::allowed::{Allowed, Scored};

/// Up to this many drawers, looking at each is as quick as going through the sketches, and exact.
const FEW_DRAWERS: usize = 600;

/// The sketches nominate this many passages for each drawer that is wanted, and never very few.
const NOMINEES: usize = 4;
const FEWEST_NOMINEES: usize = 200;

/// How close a drawer comes to a query in meaning.
#[derive(Debug, Clone)]
pub struct Likeness {
    /// 1 for the same meaning and about 0 for an unrelated one, whatever the model.
    pub(crate) score: f32,
    /// The closest passage, as a range of the drawer's view.
    pub(crate) passage: Range<usize>,
}

impl Likeness {
    /// `floor` is the cosine that the model gives to unrelated texts.
    pub fn new(cosine: f32, floor: f32, passage: Range<usize>) -> Self {
        let floor = floor.min(0.99);
        Self { score: (cosine - floor) / (1.0 - floor), passage }
    }
}

impl Vectors {
    /// The candidates nearest to `query`, in no order.
    pub fn nearest(
        &self,
        query: &[f32],
        candidates: &Allowed,
        count: usize,
    ) -> Result<Vec<DrawerNo>> {
        let _moment = self.db.unchecked_transaction().in_index()?;
        let cosines = match candidates.few(FEW_DRAWERS) {
            Some(drawers) => {
                let closest = |drawer: &DrawerNo| {
                    Ok(self
                        .closest_passage(query, *drawer)?
                        .map(|closest| (*drawer, closest.cosine)))
                };
                drawers.iter().map(closest).filter_map(Result::transpose).collect::<Result<_>>()?
            }
            None => self.by_sketches(query, candidates, count)?,
        };
        let mut scored: Vec<Scored> =
            cosines.into_iter().map(|(no, score)| Scored { no, score }).collect();
        scored.sort_by(|a, b| b.cmp(a));
        Ok(scored.into_iter().take(count).map(|scored| scored.no).collect())
    }

    /// The cosines of at least `count` candidates, among which the nearest nearly always are.
    fn by_sketches(
        &self,
        query: &[f32],
        candidates: &Allowed,
        count: usize,
    ) -> Result<HashMap<DrawerNo, f32>> {
        let mut cosines = HashMap::new();
        let mut meet = |drawer, vector: &[f32]| {
            let best: &mut f32 = cosines.entry(drawer).or_insert(f32::MIN);
            *best = best.max(dot(query, vector));
            cosines.len()
        };
        let (sketches, mut sketched) = (self.state()?.sketches, 0);
        let mut wanted = FEWEST_NOMINEES.max(count.saturating_mul(NOMINEES));
        // Without its sketches, every passage is compared.
        while sketches.last() > 0
            && let Ok(mut passages) =
                sketches.nominate(&self.path, &self.mapping, query, candidates, wanted)
        {
            sketched = sketches.last();
            passages.sort_unstable();
            let mut found = 0;
            // One whose drawer was revised or forgotten is no longer there.
            let sql = "SELECT drawer, numbers FROM passages p JOIN vectors v ON v.no = p.vector WHERE p.no = ?";
            for passage in &passages {
                let row = self
                    .db
                    .row(sql, [passage], |row| Ok((row.get(0)?, unpack(row, 1)?)))
                    .in_index()?;
                found = row.map_or(found, |(drawer, vector)| meet(drawer, &vector));
            }
            if found >= count || passages.len() < wanted {
                break;
            }
            // They belonged to a few long drawers.
            wanted = wanted.saturating_mul(4);
        }
        self.scan(sketched, END, |_, drawer, vector| {
            if candidates.contains(drawer) {
                meet(drawer, vector);
            }
            Ok(())
        })?;
        Ok(cosines)
    }

    /// The likeness of each of these drawers that has been embedded.
    pub fn likenesses(
        &self,
        query: &[f32],
        drawers: &[DrawerNo],
    ) -> Result<HashMap<DrawerNo, Likeness>> {
        let _moment = self.db.unchecked_transaction().in_index()?;
        let floor = self.floor()?.unwrap_or(0.0);
        let mut likenesses = HashMap::new();
        for &drawer in drawers {
            if let Some(Closest { cosine, passage, .. }) = self.closest_passage(query, drawer)? {
                likenesses.insert(drawer, Likeness::new(cosine, floor, passage));
            }
        }
        Ok(likenesses)
    }

    /// The vector of these drawers as one text, each by its passage that is closest to a query.
    pub(crate) fn joint(&self, query: &[f32], drawers: &[DrawerNo]) -> Result<Option<Vec<f32>>> {
        let mut sum = vec![0.0; query.len()];
        for &drawer in drawers {
            if let Some(closest) = self.closest_passage(query, drawer)? {
                sum.iter_mut().zip(&closest.vector).for_each(|(sum, number)| *sum += number);
            }
        }
        let length = dot(&sum, &sum).sqrt();
        Ok((length > 0.0).then(|| sum.iter().map(|number| number / length).collect()))
    }

    pub(crate) fn joint_likeness(&self, query: &[f32], drawers: &[DrawerNo]) -> Result<f32> {
        let cosine = self.joint(query, drawers)?.map_or(0.0, |joint| dot(query, &joint));
        Ok(Likeness::new(cosine, self.floor()?.unwrap_or(0.0), 0..0).score)
    }

    /// None until it has been measured.
    pub fn floor(&self) -> Result<Option<f32>> {
        Ok(self.state()?.floor)
    }

    fn closest_passage(&self, query: &[f32], drawer: DrawerNo) -> Result<Option<Closest>> {
        let sql = "SELECT numbers, start, end FROM passages p JOIN vectors v ON v.no = p.vector WHERE drawer = ?";
        let passages = self.db.rows(sql, [drawer], |row| {
            let vector = unpack(row, 0)?;
            Ok(Closest { cosine: dot(query, &vector), vector, passage: row.get(1)?..row.get(2)? })
        });
        Ok(passages.in_index()?.into_iter().max_by(|a, b| a.cosine.total_cmp(&b.cosine)))
    }
}

struct Closest {
    cosine: f32,
    vector: Vec<f32>,
    passage: Range<usize>,
}

/// What the probes read.
impl Vectors {
    /// A drawer's passages with their vectors, the first first.
    pub fn of_drawer(&self, drawer: DrawerNo) -> Result<Vec<(Range<usize>, Vec<f32>)>> {
        let sql = "SELECT numbers, start, end FROM passages p JOIN vectors v ON v.no = p.vector WHERE drawer = ? ORDER BY p.no";
        self.db
            .rows(sql, [drawer], |row| Ok((row.get(1)?..row.get(2)?, unpack(row, 0)?)))
            .in_index()
    }

    /// The drawers of the next passages after one, and the last of those; none at the end.
    pub fn embedded_after(
        &self,
        passage: u64,
        limit: usize,
    ) -> Result<Option<(Vec<DrawerNo>, u64)>> {
        // An index that was made anew counts from the start.
        let after = if passage > self.sketching().last_passage()? { 0 } else { passage };
        let sql = "SELECT drawer, no FROM passages WHERE no > ? ORDER BY no LIMIT ?";
        let rows: Vec<(DrawerNo, u64)> =
            self.db.rows(sql, (after, limit), |row| row.try_into()).in_index()?;
        let mut drawers: Vec<DrawerNo> = rows.iter().map(|(drawer, _)| *drawer).collect();
        drawers.dedup();
        Ok(rows.last().map(|(_, last)| (drawers, *last)))
    }
}
