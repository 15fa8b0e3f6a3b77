//! The two modules of Linux that examples/linux replaces, and what Linux calls their parts.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Module {
    /// RAID 5 rests on it.
    Xor,
    Raid6,
}

impl Module {
    pub const BOTH: [Self; 2] = [Self::Xor, Self::Raid6];

    pub fn name(self) -> &'static str {
        self.either("xor", "raid6_pq")
    }

    pub fn file_name(self) -> String {
        format!("{}.ko", self.name())
    }

    /// How the names of its KUnit suite, of that suite's module and cases, and of our sources start.
    pub fn stem(self) -> &'static str {
        self.either("xor", "raid6")
    }

    pub fn kunit_option(self) -> &'static str {
        self.either("XOR_KUNIT_TEST", "RAID6_PQ_KUNIT_TEST")
    }

    pub fn benchmark_option(self) -> &'static str {
        self.either("XOR_BENCHMARK", "RAID6_PQ_KUNIT_BENCHMARK")
    }

    fn either(self, xor: &'static str, raid6: &'static str) -> &'static str {
        match self {
            Self::Xor => xor,
            Self::Raid6 => raid6,
        }
    }
}
