//! The vector leg of a search.

use std::collections::HashMap;
use std::ops::Range;

use super::{Vectors, cosine, unpack};
use crate::error::{Blame, Result};
use crate::id::DrawerNo;
use crate::search::{Candidates, Scored};
use crate::store::Queries;

/// Up to this many drawers, looking at each is quicker than a graph search that must skip most
/// of what it meets, and exact.
const FEW_DRAWERS: usize = 4096;

/// How close a drawer comes to a query in meaning.
#[derive(Debug, Clone)]
pub(crate) struct Likeness {
    /// 1 for the same meaning and about 0 for an unrelated one, whatever the model.
    pub(crate) score: f32,
    /// The closest passage, as a range of the drawer's view.
    pub(crate) passage: Range<usize>,
}

impl Vectors {
    /// The candidates nearest to `query`, in no order.
    pub(crate) fn nearest(
        &self,
        query: &[f32],
        candidates: &Candidates,
        count: usize,
    ) -> Result<Vec<DrawerNo>> {
        let _moment = self.db.unchecked_transaction().in_index()?;
        let mut cosines: HashMap<DrawerNo, f32> = HashMap::new();
        let nominated = match candidates.listed().filter(|drawers| drawers.len() <= FEW_DRAWERS) {
            Some(drawers) => drawers.to_vec(),
            None => {
                // Without its snapshot, every passage is in the tail.
                let snapshot = self.state()?.snapshot;
                let found = snapshot.and_then(|snapshot| {
                    Some((
                        snapshot.folded,
                        snapshot.search(&self.path, query, candidates, count).ok()?,
                    ))
                });
                let (folded, nominated) = found.unwrap_or_default();
                self.scan(folded, |_, drawer, vector| {
                    if candidates.contains(drawer) {
                        let best = cosines.entry(drawer).or_insert(f32::MIN);
                        *best = best.max(cosine(query, vector));
                    }
                    Ok(())
                })?;
                nominated
            }
        };
        // The snapshot only nominates: its vectors are coarse, and may be of a text since revised.
        for drawer in nominated {
            cosines.extend(
                self.closest_passage(query, drawer)?.map(|closest| (drawer, closest.cosine)),
            );
        }
        let mut scored: Vec<Scored> =
            cosines.into_iter().map(|(no, score)| Scored { no, score }).collect();
        scored.sort_by(|a, b| b.cmp(a));
        Ok(scored.into_iter().take(count).map(|scored| scored.no).collect())
    }

    /// The likeness of each of these drawers that has been embedded.
    pub(crate) fn likenesses(
        &self,
        query: &[f32],
        drawers: &[DrawerNo],
    ) -> Result<HashMap<DrawerNo, Likeness>> {
        let _moment = self.db.unchecked_transaction().in_index()?;
        let scale = self.scale()?;
        let mut likenesses = HashMap::new();
        for &drawer in drawers {
            if let Some(Closest { cosine, passage, .. }) = self.closest_passage(query, drawer)? {
                likenesses.insert(drawer, Likeness { score: scale(cosine), passage });
            }
        }
        Ok(likenesses)
    }

    /// The likeness of these drawers as one text, each by its closest passage.
    pub(crate) fn joint_likeness(&self, query: &[f32], drawers: &[DrawerNo]) -> Result<f32> {
        let mut sum = vec![0.0; query.len()];
        for &drawer in drawers {
            if let Some(closest) = self.closest_passage(query, drawer)? {
                sum.iter_mut().zip(&closest.vector).for_each(|(sum, number)| *sum += number);
            }
        }
        Ok(self.scale()?(cosine(query, &sum) / cosine(&sum, &sum).sqrt().max(f32::MIN_POSITIVE)))
    }

    /// From a cosine to a likeness.
    fn scale(&self) -> Result<impl Fn(f32) -> f32> {
        let floor = self.state()?.floor.unwrap_or(0.0).min(0.99);
        Ok(move |cosine| (cosine - floor) / (1.0 - floor))
    }

    fn closest_passage(&self, query: &[f32], drawer: DrawerNo) -> Result<Option<Closest>> {
        let sql = "SELECT numbers, start, end FROM passages p JOIN vectors v ON v.no = p.vector WHERE drawer = ?";
        let passages = self.db.rows(sql, [drawer], |row| {
            let vector = unpack(row, 0)?;
            Ok(Closest {
                cosine: cosine(query, &vector),
                vector,
                passage: row.get(1)?..row.get(2)?,
            })
        });
        Ok(passages.in_index()?.into_iter().max_by(|a, b| a.cosine.total_cmp(&b.cosine)))
    }
}

struct Closest {
    cosine: f32,
    vector: Vec<f32>,
    passage: Range<usize>,
}
