//! Pipelines of passes, in the syntax of `opt -passes=`, and what each is held to.
//!
//! Nothing here knows which passes there are, or what `default<O2>` stands for: only a toolchain can say that.

use std::fmt;

use smol_str::SmolStr;

pub const INFERENCE: &str = "infer-address-spaces";

/// The pass uses a dominator tree only if one is cached, which makes this a second behaviour.
pub const INFERENCE_WITH_DOMINATORS: &str = "function(require<domtree>,infer-address-spaces)";

/// The target-independent pipelines that also handle casts between address spaces.
pub const OTHERS: [&str; 5] = ["instcombine", "simplifycfg", "sroa", "gvn", "default<O2>"];

/// A pipeline as the list of its steps, from which any can be left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pipeline(pub Vec<Step>);

/// A pass with its parameters, or a step such as `require<domtree>`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    /// The adaptors around it, such as `function`, outermost first. A number tells two of one name apart.
    adaptors: Vec<(usize, SmolStr)>,
    pub text: SmolStr,
}

/// Each word of a pipeline, with the `,`, `(` or `)` after it. Parameters may hold those too.
fn words(pipeline: &str) -> impl Iterator<Item = (&str, Option<char>)> {
    let mut depth = 0;
    let ends_word = move |c: char| {
        depth += i32::from(c == '<') - i32::from(c == '>');
        depth == 0 && matches!(c, ',' | '(' | ')')
    };
    pipeline.split_inclusive(ends_word).map(|piece| match piece.strip_suffix([',', '(', ')']) {
        Some(word) => (word.trim(), piece.chars().next_back()),
        None => (piece.trim(), None),
    })
}

/// Whether a step has a level of optimisation and stands for many passes, as `default<O2>` does.
pub fn is_alias(step: &str) -> bool {
    step.split_once("<O").is_some_and(|(name, _)| name == "default" || name.contains("lto"))
}

/// The name of a step's pass, unless it changes no IR.
pub fn pass_of(step: &str) -> Option<&str> {
    let name = if is_alias(step) { step } else { step.split('<').next()? };
    (!matches!(name, "" | "require" | "invalidate" | "verify" | "print")).then_some(name)
}

/// The passes that a pipeline names and that change the IR, without their parameters.
pub fn passes(pipeline: &str) -> impl Iterator<Item = &str> {
    words(pipeline).filter(|(_, next)| *next != Some('(')).filter_map(|(word, _)| pass_of(word))
}

/// The pass that answers for a failure once the pipeline has been cut down.
pub fn last_pass(pipeline: &str) -> &str {
    passes(pipeline).last().unwrap_or(pipeline)
}

/// Whether it only infers address spaces. Then each access's space is judged, beside validity and behaviour.
pub fn is_inference(pipeline: &str) -> bool {
    passes(pipeline).eq([INFERENCE])
}

/// Whether only one pass can be at fault.
pub fn is_one_pass(pipeline: &str) -> bool {
    let mut passes = passes(pipeline);
    !passes.next().is_some_and(is_alias) && passes.next().is_none()
}

impl Pipeline {
    pub fn parse(text: &str) -> Self {
        let (mut steps, mut adaptors) = (Vec::new(), Vec::new());
        for (number, (word, next)) in words(text).enumerate() {
            if next == Some('(') {
                adaptors.push((number, word.into()));
            } else if !word.is_empty() {
                steps.push(Step { adaptors: adaptors.clone(), text: word.into() });
            }
            if next == Some(')') {
                adaptors.pop();
            }
        }
        Self(steps)
    }

    pub fn filtered(&self, keep: impl Fn(usize, &Step) -> bool) -> Self {
        Self(
            self.0
                .iter()
                .enumerate()
                .filter(|(index, step)| keep(*index, step))
                .map(|(_, step)| step.clone())
                .collect(),
        )
    }

    /// For each of its passes, the pipeline up to and with that pass.
    pub fn prefixes(&self) -> Vec<Self> {
        let ends = (0..self.0.len()).filter(|index| self.0[*index].pass().is_some());
        ends.map(|end| Self(self.0[..=end].to_vec())).collect()
    }
}

impl Step {
    pub fn pass(&self) -> Option<&str> {
        pass_of(&self.text)
    }
}

impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut open: &[(usize, SmolStr)] = &[];
        for (index, step) in self.0.iter().enumerate() {
            let shared = open.iter().zip(&step.adaptors).take_while(|(old, new)| old == new).count();
            write!(f, "{}{}", ")".repeat(open.len() - shared), if index == 0 { "" } else { "," })?;
            step.adaptors[shared..].iter().try_for_each(|(_, adaptor)| write!(f, "{adaptor}("))?;
            f.write_str(&step.text)?;
            open = &step.adaptors;
        }
        f.write_str(&")".repeat(open.len()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NESTED: &str = "a,function<x>(b<c=1,2;d>,require<e>,loop(f)),function<x>(g),default<O2>";

    #[test]
    fn a_pipeline_prints_as_it_was_written() {
        assert_eq!(Pipeline::parse(NESTED).to_string(), NESTED);
        assert_eq!(passes(NESTED).collect::<Vec<_>>(), ["a", "b", "f", "g", "default<O2>"]);
    }

    #[test]
    fn a_step_that_is_kept_keeps_its_adaptors() {
        let pipeline = Pipeline::parse(NESTED);
        assert_eq!(pipeline.prefixes()[1].to_string(), "a,function<x>(b<c=1,2;d>)");
        let kept = pipeline.filtered(|_, step| matches!(step.pass(), Some("f" | "g")));
        assert_eq!(kept.to_string(), "function<x>(loop(f)),function<x>(g)");
    }
}
