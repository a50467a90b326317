//! Database keys, roles and members.

use serde_json::{Value as Json, json};
use tonic::Status;

use crate::ACCOUNT_ID;
use crate::world::{Answer, Kind, World, fill, list, now, reorder, unimplemented};

impl World {
    /// The system roles and the members that the account starts with.
    pub fn found_account(&mut self) {
        let [owner, _, base] = ["Owner", "Admin", "Base"].map(|name| {
            let role = json!({
                "accountId": ACCOUNT_ID,
                "name": name,
                "roleType": "ROLE_TYPE_SYSTEM",
                "subType": format!("SYSTEM_ROLE_SUB_TYPE_{}", name.to_uppercase()),
                "permissions": [{ "value": "read:account" }],
            });
            self.add(Kind::Role, admit_role(role))["id"].take()
        });
        for (name, role) in [("owner", &owner), ("alice", &base), ("bob", &base)] {
            self.add(
                Kind::Member,
                json!({ "email": format!("{name}@example.com"), "roles": [role] }),
            );
        }
    }

    pub fn keys(&mut self, kind: Kind, method: &str, request: Json) -> Answer {
        match method {
            "CreateDatabaseApiKey" => self.create_key(kind, request),
            "DeleteDatabaseApiKey" => self.remove(kind, &request["databaseApiKeyId"]),
            "ListDatabaseApiKeys" => {
                let cluster = &request["clusterId"];
                let opens = |key: &&Json| {
                    cluster.is_null()
                        || key["clusterId"] == *cluster
                        || list(&key["clusterIds"]).contains(cluster)
                };
                Ok(json!({ "items": self.all(kind).filter(opens).collect::<Vec<_>>() }))
            }
            _ => unimplemented(method),
        }
    }

    /// The secret is in this answer alone.
    fn create_key(&mut self, kind: Kind, mut key: Json) -> Answer {
        for cluster in list(&key["clusterIds"]).iter().chain(key.get("clusterId")) {
            self.find_live(Kind::Cluster, cluster)?;
        }
        let secret = self.token(32);
        if kind == Kind::AuthKey {
            key["prefix"] = secret[..4].into();
            reorder(&mut key, &["clusterIds"]);
        } else {
            key["postfix"] = secret[28..].into();
            key["createdByEmail"] = "owner@example.com".into();
            let manage = json!({ "accessType": "GLOBAL_ACCESS_RULE_ACCESS_TYPE_MANAGE" });
            fill(&mut key, json!({ "accessRules": [{ "globalAccess": manage }] }));
        }
        let mut key = self.add(kind, key);
        key["key"] = format!("dbkey-{secret}").into();
        Ok(json!({ "databaseApiKey": key }))
    }

    pub fn access(&mut self, method: &str, request: Json) -> Answer {
        match method {
            "CreateRole" => Ok(json!({ "role": self.add(Kind::Role, admit_role(request)) })),
            "GetRole" => Ok(json!({ "role": self.find(Kind::Role, &request["roleId"])? })),
            "UpdateRole" => {
                self.refuse_system_role(&request["id"])?;
                Ok(json!({ "role": self.replace(Kind::Role, admit_role(request), &[])? }))
            }
            "DeleteRole" => {
                self.refuse_system_role(&request["roleId"])?;
                self.remove(Kind::Role, &request["roleId"])
            }
            "ListRoles" => Ok(json!({ "items": self.all(Kind::Role).collect::<Vec<_>>() })),
            "ListUserRoles" => {
                let held = self.find(Kind::Member, &request["userId"])?["roles"].clone();
                let roles = self.all(Kind::Role).filter(|role| list(&held).contains(&role["id"]));
                Ok(json!({ "roles": roles.collect::<Vec<_>>() }))
            }
            "AssignUserRoles" => self.assign(&request),
            "ListAccountMembers" => {
                let member = |user: &Json| {
                    let listed = json!({ "id": user["id"], "email": user["email"], "status": "USER_STATUS_ACTIVE" });
                    json!({ "accountMember": listed, "isOwner": user["email"] == "owner@example.com" })
                };
                Ok(json!({ "items": self.all(Kind::Member).map(member).collect::<Json>() }))
            }
            _ => unimplemented(method),
        }
    }

    fn refuse_system_role(&mut self, id: &Json) -> Result<(), Status> {
        if self.find(Kind::Role, id)?["roleType"] == "ROLE_TYPE_SYSTEM" {
            return Err(Status::failed_precondition("a system role cannot be changed"));
        }
        Ok(())
    }

    fn assign(&mut self, request: &Json) -> Answer {
        let (added, deleted) = (list(&request["roleIdsToAdd"]), list(&request["roleIdsToDelete"]));
        for role in added.iter().chain(deleted) {
            self.find(Kind::Role, role)?;
        }
        let user = self.find(Kind::Member, &request["userId"])?;
        let kept =
            list(&user["roles"]).iter().filter(|it| !deleted.contains(it) && !added.contains(it));
        user["roles"] = kept.chain(added).cloned().collect();
        Ok(json!({}))
    }
}

fn admit_role(mut role: Json) -> Json {
    role["lastModifiedAt"] = now();
    for permission in role["permissions"].as_array_mut().into_iter().flatten() {
        let subject = permission["value"].as_str().and_then(|value| value.rsplit(':').next());
        permission["category"] = subject.map(str::to_uppercase).into();
    }
    reorder(&mut role, &["permissions"]);
    role
}
