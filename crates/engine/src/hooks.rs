//! The hooks that the running program has defined.

use std::collections::BTreeMap;

use plumb_diag::Diagnostic;
use plumb_model::{HookCall, HookKind};
use plumb_ports::{HookDefinition, RunContext};

#[derive(Default)]
pub(crate) struct Hooks(BTreeMap<(bool, String), HookDefinition>);

impl Hooks {
    pub fn define(&mut self, definition: HookDefinition) -> Result<(), Diagnostic> {
        let key = (definition.on_error, definition.name.clone());
        if self.0.contains_key(&key) {
            return Err(Diagnostic::error(format!("the hook `{}` is already registered", key.1))
                .with_hint("give one of the two another name"));
        }
        self.0.insert(key, definition);
        Ok(())
    }

    /// The result says whether to try the operation again.
    pub fn run<'a>(
        &self,
        call: HookCall,
        context: &'a RunContext,
    ) -> impl Future<Output = Result<bool, Diagnostic>> + use<'a> {
        let definition = self.0.get(&(call.kind == HookKind::OnError, call.name.clone())).cloned();
        async move {
            let (name, kind) = (call.name.clone(), call.kind);
            let Some(definition) = definition else {
                return Err(Diagnostic::error(format!("hook \"{name}\" was not registered"))
                    .with_hint("keep the hook in the program until its resource is deleted"));
            };
            if context.settings.preview && !definition.runs_in_preview {
                return Ok(false);
            }
            let urn = call.new.as_ref().or(call.old.as_ref()).map(|state| state.urn.clone());
            definition.hook.run(call).await.or_else(|cause| {
                let when = match kind {
                    HookKind::OnError => "error",
                    _ if kind.is_after() => "after",
                    _ => "before",
                };
                let message = format!("{when} hook \"{name}\" failed: {cause}");
                if !definition.ignore_errors {
                    return Err(Diagnostic::error(message));
                }
                context.log.report(urn.iter().fold(Diagnostic::warning(message), Diagnostic::on));
                Ok(false)
            })
        }
    }
}
