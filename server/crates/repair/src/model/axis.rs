//! The terms in which evidence is stated. Each enum labels the rows or the columns of a table of weights.

/// An enum whose variants label a table.
pub(super) trait Axis {
    const LABELS: &[&str];
}

macro_rules! axes {
    ($($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum $name { $($(#[$variant_doc])* $variant),* }

        impl Axis for $name {
            const LABELS: &[&str] = &[$(stringify!($variant)),*];
        }
    )*};
}

axes! {
    /// What a form is, going by its first tokens.
    Class {
        Local, CoreFunction, Macro,
        /// A symbol that the text calls or defines as a function.
        Called,
        Type,
        /// `.method`, `Class.` or `Class/member`.
        Member,
        Qualified, Symbol, Ampersand, Keyword, Number, Text,
        /// `nil`, `true` or `false`.
        Constant,
        Quoted,
        /// After `~`, `@`, a tag or a reader conditional: it could be anything.
        Opaque,
        Vector, Map, Set, Lambda, TestCall, NumberCall, SeqCall, Block, Definition,
        /// `catch` or `finally`.
        Handler,
        Lookup, Call,
    }

    /// A coarser [`Class`], with the two ends of a form.
    Group { Edge, Local, Function, Symbol, Keyword, Literal, Collection, Lambda, Call }

    /// What a form expects next. signatures.txt explains those that it uses.
    Slot {
        TopLevel, Head, Argument, Element, MapKey, MapValue, Value, Function, Collection, Key, Path, Number, Text, Type,
        Test, Branch, Clause, Constant, Outcome, Body, Guarded, Name, Target, Bound, Parameter, Bindings, Parameters,
        FunctionTail, Arity, Method, Functions, ThreadFirst, ThreadLast, Data, Directive, Library, Option, Step, Rest,
        /// One more than the form takes.
        Surplus,
        /// After a splice.
        Unknown,
    }

    /// How usual it is for a form to end at some point.
    Stop { Usual, Occasional, Rare, Early, Overfull, Unknown }

    /// Families of forms that are laid out alike.
    Shape {
        TopLevel, Call, CoreCall, Block, Conditional, Definition, Pairs, Thread,
        /// `comment`, `do` or a reader conditional, whose forms may stand at the margin.
        Wrapper,
        Arity, Data, Vector, Bindings, Parameters, Map, Set, Path, Library,
    }

    /// What the name of a function with no known signature gives away.
    Callee {
        Plain, Qualified, Local, Predicate, Effect, Conversion, Getter, Setter, Method, Constructor, Static, Macro,
        Computed,
    }

    Count { Zero, One, Two, Three, Four, Five, More }

    /// Where a form starts.
    Spot { NewLine, AfterBlankLine, OpeningLine, LaterLine, AfterTallForm, AfterComma, AfterPadding }

    /// How the first form of a line stands to the form around it.
    Alignment {
        /// At the margin of a text that has no indentation at all.
        Flat,
        Margin, Outdented, UnderOpener, OneIn, TwoIn, UnderFirstArgument, UnderLastForm, UnderOtherForm, Near, Far,
    }

    /// How a line stands to the one before it in the same form.
    Trend { First, FirstAfterLoneHead, Same, Deeper, Shallower }

    /// What the rest of the text says of a call.
    Precedent {
        FitsDefinition, DefiesDefinition, CountSeen, CountNewAmongFew, CountNewAmongMany, ArgumentSeen, ArgumentNew,
        EndedHere, EndsInsteadOfGoingOn, WentOnHere, GoesOnInsteadOfEnding,
    }

    /// How far a call or vector is into keyword options.
    Options { None, Key, KeyOnNewLine, Value, NextKey, NextValue }

    /// Where a call stands.
    Setting { Statement, Bound, Argument, CoreArgument, Test, Element, Threaded }

    Familiarity { Core, Other }

    /// Where a run of closers is.
    Place { FormEnd, LineEnd, MidLine }

    /// A change to a run of closers.
    Slip {
        /// Beside a closer that was typed.
        Missing,
        MissingAlone, MissingAgain, Repeated, Stray, StrayApart, ExtraAgain, WrongKind, Swapped,
    }

    /// A change to an opener.
    OpenerSlip { Missing, MissingAfterHash, MissingFromEmpty, Repeated, Stray, WrongKind }

    Pair { Round, Square, Curly }

    Oddity {
        /// Lines are aligned with the text as it was typed, not as it is mended.
        AlignedAsTyped,
        BlankAfterOpener, NoBlankBetween, HeadOfParent, HeadOfSibling, Rewrapped,
        NestedFunction, ArgumentOutsideFunction, DanglingPrefix, BadPrefixTarget,
    }

    Weight { Cost }
}

impl Class {
    pub fn group(self) -> Group {
        match self {
            Class::Local | Class::Opaque => Group::Local,
            Class::CoreFunction | Class::Macro | Class::Called | Class::Member => Group::Function,
            Class::Type | Class::Qualified | Class::Symbol | Class::Ampersand => Group::Symbol,
            Class::Keyword => Group::Keyword,
            Class::Number | Class::Text | Class::Constant | Class::Quoted => Group::Literal,
            Class::Vector | Class::Map | Class::Set => Group::Collection,
            Class::Lambda => Group::Lambda,
            _ => Group::Call,
        }
    }
}

impl From<u8> for Count {
    fn from(count: u8) -> Count {
        use Count::{Five, Four, More, One, Three, Two, Zero};
        [Zero, One, Two, Three, Four, Five].get(usize::from(count)).copied().unwrap_or(More)
    }
}
