//! Finds the conjunctions that hold in a state without trying each one.

use crate::eval::Limit;

/// The number of an atom, and the value that it must have.
pub(super) type Literal = (u32, bool);

/// Conjunctions in lexical order, so that those with a common beginning lie together and are
/// tested together: a trie without nodes.
#[derive(Default)]
pub(super) struct Trie {
    literals: Vec<Literal>,
    /// The range of each conjunction's literals, and its rule.
    entries: Vec<([u32; 2], u32)>,
}

impl Trie {
    pub fn add(&mut self, literals: &mut [Literal], rule: u32) {
        literals.sort_unstable();
        let start = self.literals.len() as u32;
        self.literals.extend(&*literals);
        self.entries.push(([start, self.literals.len() as u32], rule));
    }

    /// Must follow the last [`Trie::add`].
    pub fn finish(&mut self) {
        let literals = &self.literals;
        self.entries.sort_by_key(|&([start, end], _)| &literals[start as usize..end as usize]);
    }

    /// The rules whose literals all hold, in order.
    pub fn matches(
        &self,
        mut holds: impl FnMut(Literal) -> Result<bool, Limit>,
    ) -> Result<Vec<u32>, Limit> {
        let mut rules = Vec::new();
        // Runs of entries whose first so many literals are the same, and hold.
        let mut open = vec![(&self.entries[..], 0)];
        while let Some((mut entries, depth)) = open.pop() {
            let next = |&([start, end], _): &([u32; 2], u32)| {
                (start + depth < end).then(|| self.literals[(start + depth) as usize])
            };
            while let (Some(first), Some(last)) = (entries.first(), entries.last()) {
                let literal = next(first);
                let same;
                (same, entries) = match next(last) == literal {
                    true => (entries, &[][..]),
                    false => {
                        entries.split_at(entries.partition_point(|entry| next(entry) == literal))
                    }
                };
                match literal {
                    None => rules.extend(same.iter().map(|(_, rule)| rule)),
                    Some(literal) if holds(literal)? => open.push((same, depth + 1)),
                    Some(_) => {}
                }
            }
        }
        rules.sort_unstable();
        Ok(rules)
    }
}
