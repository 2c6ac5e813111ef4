//! How a tree is stored: in one vector of 8-byte slots, in source order, each node followed by its descendants.
//!
//! A short token takes one slot. Any other node has a second for its end, and one with metadata a third for where the
//! form proper starts.

use std::ops::Range;

use super::Kind;

pub(super) const ROOT: u32 = 0;

const OFFSET_BITS: u32 = 25;
const INDEX_BITS: u32 = 26;
pub(super) const MAX_OFFSET: usize = (1 << OFFSET_BITS) - 1;
pub(super) const MAX_INDEX: usize = (1 << INDEX_BITS) - 1;

/// The two values of a slot's `len` that are no length, and say that one or two more slots follow.
const LONG: u32 = 0;
const ANNOTATED: u32 = 127;
/// In place of a kind, it marks those slots.
const EXTRA: u32 = 31;

/// A node's own slot has its start and parent; the second its end and the index after its last descendant.
#[derive(Clone, Copy)]
struct Slot {
    /// From the top: 7 bits of `len`, then an offset.
    place: u32,
    /// From the top: 5 bits of kind, 1 that marks a tag, then an index.
    link: u32,
}

impl Slot {
    fn new(kind: u32, offset: usize, len: u32, index: u32) -> Slot {
        Slot { place: len << OFFSET_BITS | offset as u32, link: kind << (INDEX_BITS + 1) | index }
    }

    #[inline]
    fn offset(self) -> usize {
        self.place as usize & MAX_OFFSET
    }

    #[inline]
    fn len(self) -> u32 {
        self.place >> OFFSET_BITS
    }

    #[inline]
    fn index(self) -> u32 {
        self.link & MAX_INDEX as u32
    }

    #[inline]
    fn kind(self) -> u32 {
        self.link >> (INDEX_BITS + 1)
    }
}

pub(super) struct Nodes(Vec<Slot>);

impl Nodes {
    /// With the root open.
    pub fn for_text(text: &str) -> Nodes {
        let mut nodes = Nodes(Vec::with_capacity(text.len() / 6 + 2));
        nodes.open(Kind::Root, 0, ROOT);
        nodes
    }

    /// The index that the next node will have.
    #[inline]
    pub fn next_index(&self) -> u32 {
        self.0.len() as u32
    }

    /// Forgets the nodes from `index` on.
    pub fn truncate(&mut self, index: u32) {
        self.0.truncate(index as usize);
    }

    /// Adds a node that has nothing in it.
    #[inline]
    pub fn add_token(&mut self, kind: Kind, span: Range<usize>, parent: u32) -> u32 {
        let index = self.next_index();
        match span.len() as u32 {
            len @ 1..ANNOTATED => self.0.push(Slot::new(kind as u32, span.start, len, parent)),
            _ => {
                self.open(kind, span.start, parent);
                self.close(index, span.end);
            }
        }
        index
    }

    /// Starts a node. Those added until it is closed are its descendants.
    #[inline]
    pub fn open(&mut self, kind: Kind, start: usize, parent: u32) -> u32 {
        self.0.extend([Slot::new(kind as u32, start, LONG, parent), Slot::new(EXTRA, start, 0, 0)]);
        self.next_index() - 2
    }

    /// Starts a node at its metadata. It is a [`Kind::Error`] until [`Self::set_target`] says what it is.
    pub fn open_annotated(&mut self, start: usize, parent: u32) -> u32 {
        let extra = Slot::new(EXTRA, start, 0, 0);
        self.0.extend([Slot::new(Kind::Error as u32, start, ANNOTATED, parent), extra, extra]);
        self.next_index() - 3
    }

    pub fn set_target(&mut self, index: u32, kind: Kind, bare_start: usize) {
        self.0[index as usize] = Slot::new(kind as u32, self.start(index), ANNOTATED, self.parent(index));
        self.0[index as usize + 2] = Slot::new(EXTRA, bare_start, 0, 0);
    }

    pub fn set_tag(&mut self, index: u32) {
        self.0[index as usize].link |= 1 << INDEX_BITS;
    }

    #[inline]
    pub fn close(&mut self, index: u32, end: usize) {
        self.0[index as usize + 1] = Slot::new(EXTRA, end, 0, self.next_index());
    }

    #[inline]
    fn slot(&self, index: u32) -> Slot {
        self.0[index as usize]
    }

    #[inline]
    pub fn kind(&self, index: u32) -> Kind {
        Kind::ALL[self.slot(index).kind() as usize]
    }

    #[inline]
    pub fn is_tag(&self, index: u32) -> bool {
        self.slot(index).link & 1 << INDEX_BITS != 0
    }

    #[inline]
    pub fn parent(&self, index: u32) -> u32 {
        self.slot(index).index()
    }

    #[inline]
    pub fn start(&self, index: u32) -> usize {
        self.slot(index).offset()
    }

    #[inline]
    pub fn bare_start(&self, index: u32) -> usize {
        self.start(if self.slot(index).len() == ANNOTATED { index + 2 } else { index })
    }

    #[inline]
    pub fn end(&self, index: u32) -> usize {
        match self.slot(index).len() {
            LONG | ANNOTATED => self.slot(index + 1).offset(),
            len => self.start(index) + len as usize,
        }
    }

    /// The index of the next node in source order, which is its first descendant if it has any.
    #[inline]
    pub fn first_part(&self, index: u32) -> u32 {
        match self.slot(index).len() {
            LONG => index + 2,
            ANNOTATED => index + 3,
            _ => index + 1,
        }
    }

    /// The index just past its last descendant.
    #[inline]
    pub fn after(&self, index: u32) -> u32 {
        match self.slot(index).len() {
            LONG | ANNOTATED => self.slot(index + 1).index(),
            _ => index + 1,
        }
    }

    /// The last node that starts at or before `offset`.
    pub fn latest_at(&self, offset: usize) -> u32 {
        let owner = |index: u32| (0..=index).rfind(|&index| self.slot(index).kind() != EXTRA).unwrap_or(ROOT);
        let (mut low, mut high) = (ROOT, self.next_index());
        while high - low > 1 {
            let middle = low.midpoint(high);
            if self.start(owner(middle)) <= offset { low = middle } else { high = middle }
        }
        owner(low)
    }
}
