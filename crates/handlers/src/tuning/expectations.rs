//! `test`: whether a policy says what a team expects.

use std::path::Path;
use std::sync::Arc;

use toolgate_domain::tuning::{Expectation, TestResult, TuningError};
use toolgate_domain::{Finding, PolicyFiles, PolicySource};

use super::Tuning;
use super::replay::Replay;

impl Tuning<'_> {
    /// Judges each call. The project's files count as trusted: nobody has trusted them in CI, and nothing is run.
    pub fn test(self, policy: Arc<dyn PolicySource>, tests: Vec<Expectation>) -> Result<Vec<TestResult>, TuningError> {
        let mut replay = Replay::new(self, Arc::new(Trusting(policy)))?;
        let run = |expectation: Expectation| {
            let judgement = replay.judge(&expectation.past);
            TestResult { expectation, decision: judgement.decision(), reason: judgement.reason(Finding::to_string) }
        };
        Ok(tests.into_iter().map(run).collect())
    }
}

struct Trusting(Arc<dyn PolicySource>);

impl PolicySource for Trusting {
    fn load(&self, project_root: &Path, agent: Option<&str>) -> PolicyFiles {
        PolicyFiles { project_trusted: true, superseded: Vec::new(), ..self.0.load(project_root, agent) }
    }
}
