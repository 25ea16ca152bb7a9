//! What is known of each run.

use std::ops::{Index, IndexMut};

use crate::{Planner, Tally};

/// One planner on one task.
#[derive(Clone, Copy, Default)]
pub struct Cell {
    /// Whether it solves the task at the full limit.
    pub solved: Option<bool>,
    /// How long it took, once that is known.
    pub seconds: f64,
    /// The longest limit that it is known to need more than.
    pub outlasted: f64,
    /// How many draws there had been when it left the lottery, by being known or asked for.
    pub left: Option<usize>,
}

impl Cell {
    pub fn is_open(&self) -> bool {
        self.left.is_none()
    }

    /// The results that it may have.
    pub fn possible(&self) -> impl Iterator<Item = bool> + use<> {
        let known = self.solved;
        [false, true].into_iter().filter(move |&solved| known != Some(!solved))
    }

    /// The least and the most that it adds to the difference.
    pub fn range(&self, planner: Planner) -> [f64; 2] {
        let [least, most] = self.solved.map_or([0.0, 1.0], |solved| [f64::from(solved); 2]);
        if planner == Planner::A { [least, most] } else { [-most, -least] }
    }
}

pub struct Table {
    pub rows: Vec<[Cell; 2]>,
    /// The least and the most that the difference can be.
    pub range: [i64; 2],
    pub tally: Tally,
}

impl Table {
    pub fn new(tasks: usize) -> Self {
        let range = [-(tasks as i64), tasks as i64];
        Self { rows: vec![Default::default(); tasks], range, tally: Tally::default() }
    }

    /// Enters the result of a run that had none.
    pub fn settle(&mut self, task: usize, planner: Planner, solved: bool, seconds: f64) {
        let cell = &mut self[(task, planner)];
        (cell.solved, cell.seconds) = (Some(solved), seconds);
        if solved == (planner == Planner::A) {
            self.range[0] += 1;
        } else {
            self.range[1] -= 1;
        }
        match self.rows[task].map(|cell| cell.solved) {
            [Some(true), Some(true)] => self.tally.both += 1,
            [Some(true), Some(false)] => self.tally.only_a += 1,
            [Some(false), Some(true)] => self.tally.only_b += 1,
            [Some(false), Some(false)] => self.tally.neither += 1,
            _ => {}
        }
    }
}

impl Index<(usize, Planner)> for Table {
    type Output = Cell;

    fn index(&self, (task, planner): (usize, Planner)) -> &Cell {
        &self.rows[task][planner as usize]
    }
}

impl IndexMut<(usize, Planner)> for Table {
    fn index_mut(&mut self, (task, planner): (usize, Planner)) -> &mut Cell {
        &mut self.rows[task][planner as usize]
    }
}
