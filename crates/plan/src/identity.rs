//! Gives each registration one URN and at most one old entry, resolving aliases once.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use plumb_diag::{Diagnostic, Span};
use plumb_model::{Alias, AliasParent, Registration, ResourceKind, ResourceOptions, Settings};
use plumb_state::{EntryId, Ledger, ResourceState};
use plumb_value::{ProviderRef, TypeToken, Urn};

/// What this run has learnt about the program's resources.
#[derive(Default)]
pub(crate) struct Registry {
    declared: BTreeMap<Urn, Declared>,
    /// By number, the declaration that each entry belongs to. The rest left the program.
    owners: Vec<Option<Urn>>,
    /// Who took the old entry that had each URN, through an alias.
    heirs: BTreeMap<Urn, Urn>,
    /// Entries deleted in this run so that this other resource could be replaced.
    pub condemned: BTreeMap<EntryId, Urn>,
    /// Entries tainted in this run because the resource that they follow was replaced.
    pub following: BTreeSet<EntryId>,
    /// Entries made in this run, and whether by finishing an interrupted create.
    pub created: BTreeMap<EntryId, Origin>,
    /// The entries with the type and ID of each imported object; worked out again after an import.
    pub holders: Option<BTreeMap<(TypeToken, String), Vec<EntryId>>>,
    /// Replaced entries that followed an alias. Each is still deleted under the URN that it had.
    pub former_names: BTreeMap<EntryId, Urn>,
    /// Components whose children could not be built, and so were not registered.
    pub opaque: BTreeSet<Urn>,
    /// Components whose hooks run when their outputs arrive, with the old entry of an update.
    pub awaiting_outputs: BTreeMap<Urn, Option<Arc<ResourceState>>>,
    /// Resources that failed or were left out, so that the program got no outputs for them.
    pub withheld: BTreeSet<Urn>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Program,
    Recovery,
}

pub(crate) struct Declared {
    pub standing: Standing,
    pub replaced: bool,
    pub span: Option<Span>,
    /// Earlier URNs that children may still carry in theirs.
    former_urns: Box<[Urn]>,
    /// It took the old entry that had its own URN.
    is_own_heir: bool,
    inherited: Option<Rc<Inherited>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    Working,
    Done,
    /// Not selected; its old entry stands.
    Kept,
    /// Not selected, and does not exist.
    Absent,
    /// It failed, or needs something that did.
    Failed,
}

/// The options that children take from their parent.
#[derive(Default, PartialEq)]
struct Inherited {
    protect: Option<bool>,
    retain_on_delete: Option<bool>,
    deleted_with: Option<Urn>,
    providers: BTreeMap<String, ProviderRef>,
}

pub(crate) struct Identity {
    pub urn: Urn,
    pub old: Option<EntryId>,
    /// The old entry's URN, if an alias found it.
    pub alias: Option<Urn>,
}

impl Registry {
    pub fn get(&self, urn: &Urn) -> Option<&Declared> {
        self.declared.get(urn)
    }

    pub fn urns(&self) -> impl Iterator<Item = &Urn> {
        self.declared.keys()
    }

    pub fn standing(&self, urn: &Urn) -> Option<Standing> {
        self.declared.get(urn).map(|declared| declared.standing)
    }

    /// The standing of the declaration that an entry belongs to.
    pub fn standing_of(&self, entry: EntryId) -> Option<Standing> {
        self.standing(self.owners.get(entry.0)?.as_ref()?)
    }

    pub fn settle(&mut self, urn: &Urn, standing: Standing) {
        if let Some(declared) = self.declared.get_mut(urn) {
            declared.standing = standing;
        }
    }

    pub fn note_replaced(&mut self, urn: &Urn) {
        if let Some(declared) = self.declared.get_mut(urn) {
            declared.replaced = true;
        }
    }

    pub fn own(&mut self, entry: EntryId, urn: &Urn) {
        self.owners.resize(self.owners.len().max(entry.0 + 1), None);
        self.owners[entry.0] = Some(urn.clone());
    }

    /// The provider that `parent` hands down for a package.
    pub fn inherited_provider(&self, parent: Option<&Urn>, package: &str) -> Option<ProviderRef> {
        self.declared.get(parent?)?.inherited.as_ref()?.providers.get(package).cloned()
    }

    /// Fills in the options that the registration leaves to its parent.
    pub fn inherit(&self, registration: &mut Registration) {
        let options = &mut registration.options;
        if let Some(provider) = &options.provider
            && let Some(package) = provider.urn.type_token().rsplit(':').next()
        {
            options.providers.insert(package.to_owned(), provider.clone());
        }
        if let Some(parent) =
            options.parent.as_ref().and_then(|urn| self.declared.get(urn)?.inherited.as_ref())
        {
            options.protect = options.protect.or(parent.protect);
            options.retain_on_delete = options.retain_on_delete.or(parent.retain_on_delete);
            options.deleted_with =
                options.deleted_with.take().or_else(|| parent.deleted_with.clone());
            for (package, provider) in &parent.providers {
                options.providers.entry(package.clone()).or_insert_with(|| provider.clone());
            }
        }
        if options.provider.is_none() && registration.kind != ResourceKind::Component {
            let base = options.package.as_ref().filter(|_| options.extension.is_some());
            let package = base.map_or(registration.type_token.package(), |base| base.package());
            options.provider = options.providers.get(package).cloned();
        }
    }

    /// Names the resource and claims its old entry. It never waits, so that two registrations
    /// that arrive together see each other.
    pub fn declare(
        &mut self,
        registration: &Registration,
        settings: &Settings,
        ledger: &Ledger,
    ) -> Result<Identity, Diagnostic> {
        let urn = urn_of(registration, settings);
        // The stored text serves for both.
        let urn = ledger.live(&urn).map_or(urn, |(_, old)| old.urn.clone());
        let span = registration.source.declaration.clone();
        if self.declared.contains_key(&urn) {
            let message = format!("duplicate resource URN '{urn}'{}", self.place_of(&urn));
            return Err(Diagnostic::error(message)
                .on(&urn)
                .at(span)
                .with_hint("give one of the two another name"));
        }
        let candidates = self.former_urns(registration, settings, &urn);
        let mut found = None;
        for candidate in [&urn].into_iter().chain(&candidates) {
            if let Some(rival) = self.heir_of(candidate) {
                return Err(self.conflict(&urn, rival, candidate).at(span));
            }
            if let Some((entry, _)) =
                ledger.live(candidate).filter(|_| !self.declared.contains_key(candidate))
            {
                found = Some((entry, candidate.clone()));
                break;
            }
        }
        // An unused alias still counts for the children, which a run that was cut short may not
        // have renamed yet, unless another resource has that name now.
        let is_ours = |former: &Urn| match &found {
            Some((_, matched)) if matched == former => true,
            _ => ledger.live(former).is_none() && !self.declared.contains_key(former),
        };
        let declared = Declared {
            standing: Standing::Working,
            replaced: false,
            span,
            former_urns: candidates.into_iter().filter(is_ours).collect(),
            is_own_heir: found.as_ref().is_some_and(|(_, old_urn)| *old_urn == urn),
            inherited: Inherited::from_options(&registration.options),
        };
        self.declared.insert(urn.clone(), declared);
        let (old, old_urn) = found.unzip();
        let alias = old_urn.filter(|old_urn| *old_urn != urn);
        old.into_iter().for_each(|entry| self.own(entry, &urn));
        self.heirs.extend(alias.clone().map(|alias| (alias, urn.clone())));
        Ok(Identity { alias, old, urn })
    }

    /// Who took the old entry that had this URN.
    fn heir_of<'a>(&'a self, urn: &'a Urn) -> Option<&'a Urn> {
        let is_own_heir = || self.declared.get(urn).is_some_and(|declared| declared.is_own_heir);
        self.heirs.get(urn).or_else(|| is_own_heir().then_some(urn))
    }

    fn place_of(&self, urn: &Urn) -> String {
        let span = self.declared.get(urn).and_then(|declared| declared.span.as_ref());
        span.map(|span| format!(" (declared at {span})")).unwrap_or_default()
    }

    fn conflict(&self, urn: &Urn, rival: &Urn, claimed: &Urn) -> Diagnostic {
        let (name, rival_name, place) = (urn.name(), rival.name(), self.place_of(rival));
        Diagnostic::error(format!(
            "`{name}` and `{rival_name}`{place} both claim the resource {claimed}"
        ))
        .on(urn)
        .with_hint("remove the alias, or the declaration that it replaces")
    }

    /// The resource's own aliases, then those that follow from its parent's.
    fn former_urns(&self, registration: &Registration, settings: &Settings, urn: &Urn) -> Vec<Urn> {
        let mut urns: Vec<Urn> = Vec::new();
        for alias in &registration.options.aliases {
            self.resolve_alias(alias, registration, settings, &mut urns);
        }
        if let Some(parent) = &registration.options.parent {
            let own = urns.clone();
            for former_parent in
                self.declared.get(parent).into_iter().flat_map(|parent| &parent.former_urns)
            {
                for child in [urn].into_iter().chain(&own) {
                    let name = match child.name().strip_prefix(parent.name()) {
                        Some(suffix) => format!("{}{suffix}", former_parent.name()),
                        None => child.name().to_owned(),
                    };
                    let (stack, project) = (former_parent.stack(), former_parent.project());
                    urns.push(Urn::new(
                        stack,
                        project,
                        Some(former_parent),
                        child.type_token(),
                        &name,
                    ));
                }
            }
        }
        let mut seen = BTreeSet::from([urn.clone()]);
        urns.retain(|former| seen.insert(former.clone()));
        urns
    }

    fn resolve_alias(
        &self,
        alias: &Alias,
        registration: &Registration,
        settings: &Settings,
        urns: &mut Vec<Urn>,
    ) {
        let spec = match alias {
            Alias::Urn(urn) => return urns.push(urn.clone()),
            Alias::Spec(spec) => spec,
        };
        let parents: Vec<Option<&Urn>> = match &spec.parent {
            AliasParent::Same => vec![registration.options.parent.as_ref()],
            AliasParent::None => vec![None],
            AliasParent::Urn(parent) => {
                let former = self
                    .declared
                    .get(parent)
                    .into_iter()
                    .flat_map(|declared| &declared.former_urns);
                former.chain([parent]).map(Some).collect()
            }
        };
        urns.extend(parents.into_iter().map(|parent| {
            Urn::new(
                spec.stack.as_deref().unwrap_or(&settings.stack),
                spec.project.as_deref().unwrap_or(&settings.project),
                parent,
                spec.type_token.as_deref().unwrap_or(registration.type_token.as_str()),
                spec.name.as_deref().unwrap_or(&registration.name),
            )
        }));
    }
}

impl Inherited {
    fn from_options(options: &ResourceOptions) -> Option<Rc<Self>> {
        let inherited = Inherited {
            protect: options.protect,
            retain_on_delete: options.retain_on_delete,
            deleted_with: options.deleted_with.clone(),
            providers: options.providers.clone(),
        };
        (inherited != Inherited::default()).then(|| Rc::new(inherited))
    }
}

pub(crate) fn urn_of(registration: &Registration, settings: &Settings) -> Urn {
    let parent = registration.options.parent.as_ref();
    Urn::new(
        &settings.stack,
        &settings.project,
        parent,
        registration.type_token.as_str(),
        &registration.name,
    )
}
