//! The most stack that a call can use, from the machine code and the call graph.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use regex::Regex;

use super::calls::{Calls, Node};
use super::pattern::whole;
use super::program::{Function, Kind, Program};
use crate::arch::code::Code;

/// Reads how instructions move the stack pointer.
pub struct Frames {
    writes: Regex,
    restores: Regex,
    stop: Regex,
    /// With a negative factor for those that raise it.
    moves: Vec<(Regex, i64)>,
}

impl Frames {
    pub fn new(Code { stack, flow, .. }: &Code) -> Result<Self> {
        let mut moves = Vec::new();
        for (patterns, sign) in [(stack.lowers, 1), (stack.raises, -1)] {
            for &(pattern, factor) in patterns {
                moves.push((whole(pattern)?, sign * i64::try_from(factor)?));
            }
        }
        let [writes, restores, stop] = [stack.writes, stack.restores, flow.stop].map(whole);
        Ok(Self { writes: writes?, restores: restores?, stop: stop?, moves })
    }

    /// The bytes by which an instruction lowers the stack pointer. A restore counts as none, which
    /// can only overstate.
    fn growth(&self, text: &str) -> Result<i64> {
        let Some((pattern, factor)) = self.moves.iter().find(|(it, _)| it.is_match(text)) else {
            let known = !self.writes.is_match(text) || self.restores.is_match(text);
            ensure!(known, "cannot bound the stack after `{text}`");
            return Ok(0);
        };
        let units = match pattern.captures(text).and_then(|groups| groups.get(1)) {
            None => 1,
            Some(list) if list.as_str().starts_with('{') => list.as_str().split(',').count() as i64,
            Some(number) => number.as_str().parse::<i64>()?.abs(),
        };
        Ok(factor * units)
    }

    /// The bytes of its caller's stack that a function pops as it returns.
    fn popped_by(&self, function: &Function) -> i64 {
        let mut stops = function.instructions.iter().filter(|it| it.kind == Kind::Stop);
        stops
            .find_map(|it| self.stop.captures(&it.text)?.get(1)?.as_str().parse().ok())
            .unwrap_or(0)
    }

    /// The bytes that stay in use after a call. A piece that the compiler has cut out of several
    /// functions may hold their prologue.
    fn left_by(&self, function: &Function) -> Result<i64> {
        let is_a_piece = function.is_outlined();
        function.instructions.iter().filter(|_| is_a_piece).map(|it| self.growth(&it.text)).sum()
    }

    /// The bytes in use as each instruction starts. A compiler makes that the same on every path to
    /// it, so one path is enough.
    pub fn depths(&self, program: &Program, function: &Function) -> Result<Vec<i64>> {
        let mut depths = vec![None; function.instructions.len()];
        let mut at_a_match = 0;
        // What no direct branch leads to is the start, or a case of a `match`.
        while let Some(start) = depths.iter().position(Option::is_none) {
            let mut paths = vec![(start, at_a_match)];
            while let Some((at, depth)) = paths.pop() {
                if depths[at].is_some() {
                    continue;
                }
                depths[at] = Some(depth);
                let it = &function.instructions[at];
                let mut after = depth + self.growth(&it.text)?;
                if let (Kind::Call, Some(&callee)) = (it.kind, it.mentions.first()) {
                    let callee = &program.functions[callee];
                    after += self.left_by(callee)? - self.popped_by(callee);
                } else if it.kind == Kind::Jump && it.is_indirect() {
                    at_a_match = at_a_match.max(depth);
                }
                paths.extend(function.successors(at).map(|next| (next, after)));
            }
        }
        Ok(depths.into_iter().flatten().collect())
    }
}

/// The deepest call below a function.
#[derive(Clone, Copy)]
struct Deepest {
    total: i64,
    next: Option<Node>,
}

pub struct Stack<'a> {
    calls: &'a Calls<'a>,
    frames: Frames,
    return_address: i64,
    /// Functions whose names match this are left out.
    except: Option<Regex>,
    /// `None` while a function's callees are being measured.
    known: BTreeMap<Node, Option<Deepest>>,
}

impl<'a> Stack<'a> {
    pub fn new(code: &Code, calls: &'a Calls<'a>, except: Option<&str>) -> Result<Self> {
        let return_address = code.stack.return_address.try_into()?;
        Ok(Self {
            calls,
            frames: Frames::new(code)?,
            return_address,
            except: except.map(Regex::new).transpose()?,
            known: BTreeMap::new(),
        })
    }

    /// The most that a call of any of `roots` can use. Over `budget`, the error shows the chain.
    pub fn bound(&mut self, roots: &str, budget: i64) -> Result<i64> {
        let mut deepest = Deepest { total: 0, next: None };
        for root in self.calls.roots(roots)? {
            let total = self.return_address + self.measure(root)?;
            if total > deepest.total {
                deepest = Deepest { total, next: Some(root) };
            }
        }
        let total = deepest.total;
        ensure!(total > self.return_address, "no pattern matches what lowers the stack pointer");
        if total <= budget {
            return Ok(total);
        }
        let mut chain = String::new();
        while let Some(node) = deepest.next {
            let Some(own) = self.known[&node] else { break };
            let below = own.next.and_then(|next| self.known[&next]).map_or(0, |next| next.total);
            chain += &format!("\n  {:5} {}", own.total - below, self.calls.function(node).name());
            deepest = own;
        }
        bail!("{total} bytes of stack, where the budget is {budget}:{chain}")
    }

    fn measure(&mut self, node: Node) -> Result<i64> {
        let function = self.calls.function(node);
        match self.known.get(&node) {
            Some(Some(known)) => return Ok(known.total),
            Some(None) => bail!("{} can call itself", function.name()),
            None => _ = self.known.insert(node, None),
        }
        let depths = self.frames.depths(self.calls.program, function);
        let depths = depths.map_err(|error| error.context(function.name().to_owned()))?;
        let mut deepest = Deepest { total: depths.iter().copied().max().unwrap_or(0), next: None };
        for (it, depth) in function.instructions.iter().zip(depths) {
            for callee in self.calls.callees(node, it) {
                if self.except.as_ref().is_some_and(|it| self.calls.function(callee).is(it)) {
                    continue;
                }
                let pushed = if it.kind == Kind::Call { self.return_address } else { 0 };
                let total = depth + pushed + self.measure(callee)?;
                if total > deepest.total {
                    deepest = Deepest { total, next: Some(callee) };
                }
            }
        }
        self.known.insert(node, Some(deepest));
        Ok(deepest.total)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::arch::code::X86;

    fn depths(listing: &str) -> Result<Vec<i64>> {
        let program = Program::parse(&X86, vec![("caller", 0, 0), ("callee", 0x10, 0)], listing)?;
        Frames::new(&X86)?.depths(&program, &program.functions[0])
    }

    #[test]
    fn follows_branches_and_popped_arguments() {
        let listing = "0: sub esp, 100\n1: je 0x4\n2: add esp, 100\n3: ret\n\
            4: push eax\n5: call 0x10\n6: add esp, 100\n7: ret\n10: ret 4";
        assert_eq!(depths(listing).unwrap(), [0, 100, 100, 0, 100, 104, 100, 0]);
    }

    #[test]
    fn an_unknown_move_is_an_error() {
        assert!(depths("0: sub esp, eax\n1: ret").is_err());
    }
}
