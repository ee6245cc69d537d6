//! The order of the queue. The selection belongs to an incident, not to a row, so it stays put
//! while results arrive and rows move.

use std::{
    cell::{OnceCell, RefCell},
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use jiff::Timestamp;
use verirag::{
    findings::{Finding, Verdict},
    import::Incidents,
    text::Text,
};

use super::{
    origin::Origin,
    triage::{Culprit, Triage},
};
use crate::tui::{Motion, widgets::Cursor};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Item {
    Incident(usize),
    /// The heading over the incidents that share this culprit, or that share none.
    Group(Option<u64>),
}

#[derive(Clone, Default)]
pub struct Selection {
    pub only: Option<Finding>,
    /// Lower-case words that must all occur.
    pub search: String,
    pub grouped: bool,
}

/// What is known of an incident before it is investigated.
pub struct Row {
    pub id: Text,
    pub question: Text,
    pub asker: Option<Text>,
    pub time: Option<Timestamp>,
    pub origin: Origin,
}

#[derive(Default)]
pub struct List {
    pub cursor: RefCell<Cursor>,
    /// By numbers that are given in order and never again.
    rows: BTreeMap<usize, (Row, Option<Triage>)>,
    next: usize,
    /// Each culprit, with the incidents that it is in.
    culprits: HashMap<u64, (Culprit, Vec<usize>)>,
    selection: Selection,
    /// None until the analyst moves: till then the gravest row is selected.
    chosen: Option<Item>,
    /// Sorted when next needed, so that a burst of results costs one sort.
    items: OnceCell<Vec<Item>>,
}

impl List {
    pub fn of(file: Incidents) -> Self {
        let (mut list, file) = (Self::default(), Arc::new(file));
        for (index, entry) in file.entries().iter().cloned().enumerate() {
            let (origin, asker, time) =
                (Origin::File(file.clone(), index), entry.asker, entry.time);
            list.put(None, Row { id: entry.id, question: entry.question, asker, time, origin });
        }
        list
    }

    /// Adds a row, or replaces the one of this number.
    pub fn put(&mut self, index: Option<usize>, row: Row) -> usize {
        let index = index.unwrap_or(self.next);
        self.forget(index);
        self.next = self.next.max(index + 1);
        self.rows.insert(index, (row, None));
        index
    }

    pub fn remove(&mut self, index: usize) -> Option<Row> {
        self.forget(index);
        self.rows.remove(&index).map(|(row, _)| row)
    }

    pub fn row(&self, index: usize) -> &Row {
        &self.rows[&index].0
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn indices(&self) -> impl Iterator<Item = usize> {
        self.rows.keys().copied()
    }

    pub fn record(&mut self, index: usize, mut triage: Triage) {
        self.forget(index);
        let Some((_, slot)) = self.rows.get_mut(&index) else { return };
        for culprit in &mut triage.culprits {
            let (known, incidents) =
                self.culprits.entry(culprit.key).or_insert((culprit.clone(), Vec::new()));
            culprit.excerpt = known.excerpt.clone();
            incidents.push(index);
        }
        *slot = Some(triage);
    }

    /// Makes an incident wait again.
    pub fn forget(&mut self, index: usize) {
        let triage = self.rows.get_mut(&index).and_then(|(_, triage)| triage.take());
        for Culprit { key, .. } in triage.iter().flat_map(|triage| &triage.culprits) {
            self.culprits.entry(*key).and_modify(|(_, all)| all.retain(|&i| i != index));
            if self.culprits.get(key).is_some_and(|(_, all)| all.is_empty()) {
                self.culprits.remove(key);
            }
        }
        self.items.take();
    }

    pub fn forget_all(&mut self) {
        self.rows.values_mut().for_each(|(_, triage)| *triage = None);
        self.culprits.clear();
        self.items.take();
    }

    pub fn triage(&self, index: usize) -> Option<&Triage> {
        self.rows[&index].1.as_ref()
    }

    pub fn finding(&self, index: usize) -> Finding {
        self.triage(index).map_or(Finding::Pending, |triage| triage.finding)
    }

    pub fn question(&self, index: usize) -> &Text {
        let masked = self.triage(index).and_then(|triage| triage.question.as_ref());
        masked.unwrap_or(&self.row(index).question)
    }

    pub fn with(&self, finding: Finding) -> impl Iterator<Item = usize> {
        self.indices().filter(move |&index| self.finding(index) == finding)
    }

    pub fn culprit(&self, key: u64) -> Option<(&Culprit, &[usize])> {
        self.culprits.get(&key).map(|(culprit, incidents)| (culprit, incidents.as_slice()))
    }

    pub fn selection(&self) -> &Selection {
        &self.selection
    }

    pub fn select(&mut self, change: impl FnOnce(&mut Selection)) {
        change(&mut self.selection);
        self.items.take();
    }

    pub fn items(&self) -> &[Item] {
        self.items.get_or_init(|| {
            let items = self.arrange();
            self.cursor.borrow_mut().index =
                items.iter().position(|&it| Some(it) == self.chosen).unwrap_or(0);
            items
        })
    }

    pub fn selected(&self) -> Option<Item> {
        let items = self.items();
        items.get(self.cursor.borrow().index).copied()
    }

    pub fn go(&mut self, motion: Motion) {
        let len = self.items().len();
        self.cursor.get_mut().go(motion, len);
        self.chosen = self.selected();
    }

    /// The incidents beneath the heading in this row.
    pub fn members(&self, row: usize) -> impl Iterator<Item = usize> {
        self.items().iter().skip(row + 1).map_while(|item| match item {
            Item::Incident(index) => Some(*index),
            Item::Group(_) => None,
        })
    }

    /// The lowest comes first: by finding, and there those that repair did not make safe.
    fn urgency(&self, index: usize) -> (Option<usize>, bool) {
        let failed = self.triage(index).is_some_and(|it| it.verdict == Some(Verdict::Failed));
        (Finding::BY_URGENCY.iter().position(|&it| it == self.finding(index)), !failed)
    }

    fn arrange(&self) -> Vec<Item> {
        let mut shown: Vec<usize> = self.indices().filter(|&i| self.matches(i)).collect();
        let harm = |index| self.triage(index).map_or(0, |triage| (triage.harm * 100.0) as u8);
        let time = |index| self.row(index).time.filter(|_| self.is_live(index));
        shown.sort_by_cached_key(|&it| (self.urgency(it), Reverse((time(it), harm(it)))));
        if !self.selection.grouped {
            return shown.into_iter().map(Item::Incident).collect();
        }
        let mut groups: HashMap<Option<u64>, Vec<usize>> = HashMap::new();
        shown
            .into_iter()
            .for_each(|index| groups.entry(self.group_of(index)).or_default().push(index));
        let mut groups = Vec::from_iter(groups);
        groups.sort_by_key(|(key, all)| {
            (key.is_none(), self.urgency(all[0]), Reverse(all.len()), all[0])
        });
        let rows = |(key, all): (_, Vec<usize>)| {
            [Item::Group(key)].into_iter().chain(all.into_iter().map(Item::Incident))
        };
        groups.into_iter().flat_map(rows).collect()
    }

    /// Of an incident's culprits, the one that the most others have too.
    fn group_of(&self, index: usize) -> Option<u64> {
        let keys = self.triage(index)?.culprits.iter().map(|culprit| culprit.key);
        let reach = keys.filter_map(|key| Some((self.culprit(key)?.1.len(), key)));
        reach
            .max()
            .filter(|&(incidents, _)| incidents > 1 || self.is_live(index))
            .map(|(_, key)| key)
    }

    /// Then the newest matters most, and the next answer from a lone culprit may be on its way.
    fn is_live(&self, index: usize) -> bool {
        matches!(self.row(index).origin, Origin::Watched(..))
    }

    fn matches(&self, index: usize) -> bool {
        let Selection { only, search, .. } = &self.selection;
        if only.is_some_and(|only| only != self.finding(index)) {
            return false;
        }
        search.is_empty() || {
            let mut texts = vec![&self.row(index).id, self.question(index)];
            texts.extend(&self.row(index).asker);
            if let Some(triage) = self.triage(index) {
                texts.extend(triage.answer.iter().chain(&triage.repaired));
                texts.extend(triage.culprits.iter().map(|culprit| &culprit.name));
            }
            let all =
                texts.iter().map(|text| text.raw()).collect::<Vec<_>>().join(" ").to_lowercase();
            search.split_whitespace().all(|word| all.contains(word))
        }
    }
}
