//! Loading.

#[derive(Default)]
pub struct Stamps;

/// As `Turn::eval`, for `dev` mode: it first loads the namespace if that is missing and on disk.
pub async fn eval_loading(
    _services: &crate::services::Services,
    turn: &mut super::Turn,
    evaluation: &super::Evaluation<'_>,
) -> anyhow::Result<String> {
    turn.repl.start_keeping_taps().await;
    turn.eval(evaluation).await
}
