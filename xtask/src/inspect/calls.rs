//! What each function can call, through pointers too.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use anyhow::{Result, ensure};
use regex::Regex;

use super::layers::{GUARDED, LAYERS};
use super::program::{Function, Instruction, Kind, Program};

/// A function, and the layer in which it runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Node {
    pub function: usize,
    /// An index into [`LAYERS`].
    layer: usize,
}

pub struct Calls<'a> {
    pub program: &'a Program,
    /// The layer that each of these functions starts.
    starts: BTreeMap<usize, usize>,
    /// Where a pointer can lead, from each layer.
    pointees: Vec<Vec<usize>>,
}

impl<'a> Calls<'a> {
    pub fn of(program: &'a Program, has_sections: bool) -> Result<Self> {
        let find = |patterns: &[&str]| -> Result<Vec<usize>> {
            Ok(patterns.iter().map(|it| program.find(it)).collect::<Result<Vec<_>>>()?.concat())
        };
        let (mut starts, mut pointees) = (BTreeMap::new(), Vec::new());
        for (index, layer) in LAYERS.iter().enumerate() {
            if !has_sections && GUARDED.contains(&layer.starts[0]) {
                pointees.push(Vec::new());
                continue;
            }
            starts.extend(find(layer.starts)?.into_iter().map(|function| (function, index)));
            pointees.push(find(layer.pointees)?);
        }
        Ok(Self { program, starts, pointees })
    }

    pub fn roots(&self, pattern: &str) -> Result<Vec<Node>> {
        Ok(self.program.find(pattern)?.into_iter().map(|function| self.node(function, 0)).collect())
    }

    fn node(&self, function: usize, caller: usize) -> Node {
        Node { function, layer: self.starts.get(&function).map_or(caller, |&own| own.max(caller)) }
    }

    pub fn function(&self, node: Node) -> &'a Function {
        &self.program.functions[node.function]
    }

    /// Where `it`, an instruction of `caller`, can lead outside that function.
    pub fn callees(&self, caller: Node, it: &Instruction) -> Vec<Node> {
        let mut callees = BTreeSet::new();
        if it.is_indirect() {
            callees.extend(&self.pointees[caller.layer]);
            // A register may also hold a function that the caller named earlier.
            let loads =
                self.function(caller).instructions.iter().filter(|it| it.kind == Kind::Plain);
            let named = loads.flat_map(|it| &it.mentions);
            callees.extend(named.filter(|&&index| !self.program.functions[index].is_outlined()));
        } else if it.kind != Kind::Plain {
            callees.extend(&it.mentions);
        }
        callees.into_iter().map(|&callee| self.node(callee, caller.layer)).collect()
    }

    /// `roots` and all that they can call, each with a caller on its shortest chain.
    pub fn reachable(&self, roots: Vec<Node>) -> BTreeMap<Node, Option<Node>> {
        let mut found: BTreeMap<_, _> = roots.iter().map(|&root| (root, None)).collect();
        let mut queue = VecDeque::from(roots);
        while let Some(caller) = queue.pop_front() {
            for callee in
                self.function(caller).instructions.iter().flat_map(|it| self.callees(caller, it))
            {
                found.entry(callee).or_insert_with(|| {
                    queue.push_back(callee);
                    Some(caller)
                });
            }
        }
        found
    }

    /// A chain of calls from a function that matches `roots` to one that is `wanted`, if any.
    pub fn chain(&self, roots: &str, wanted: impl Fn(&Function) -> bool) -> Result<Option<String>> {
        let callers = self.reachable(self.roots(roots)?);
        let last = callers.keys().copied().find(|&node| wanted(self.function(node)));
        let chain: Vec<_> = std::iter::successors(last, |node| callers[node]).collect();
        let lines = chain.iter().rev().map(|&node| format!("\n    {}", self.function(node).name()));
        Ok(last.map(|_| lines.collect()))
    }

    /// Fails if the library has a function that no chain from `roots` leads to. It would be
    /// reached through a pointer that layers.rs does not know of, and so escape every check.
    pub fn require_complete(&self, roots: &str) -> Result<()> {
        let reached = self.reachable(self.roots(roots)?);
        let reached: BTreeSet<_> = reached.keys().map(|node| node.function).collect();
        let ours = Regex::new("^<*raid_xor::")?;
        let functions = self.program.functions.iter().enumerate();
        // Nothing here formats. But PowerPC's table of contents keeps such functions in the program.
        let formats = Regex::new(" as core::fmt::")?;
        let strays = functions
            .filter(|(index, it)| it.is(&ours) && !it.is(&formats) && !reached.contains(index));
        let strays: Vec<_> = strays.map(|(_, function)| function.name()).collect();
        ensure!(strays.is_empty(), "no known call leads to:\n    {}", strays.join("\n    "));
        Ok(())
    }
}
