//! Waiting for objects, with the test as kubelet, load balancer and operator.

use plumb_testkit::{Json, json, wait_until};

use crate::rig::{Rig, SETTLED, UP, annotated, object, step_of, workload};

fn resource(kind: &str, name: &str) -> Json {
    let manifest = workload(kind, name);
    object(&format!("{}:{kind}", manifest["apiVersion"].as_str().unwrap()), manifest)
}

#[test]
fn a_wait_says_what_it_is_for_and_one_that_times_out_is_taken_up_again() {
    let rig = Rig::new();
    let balanced = json!({"metadata": {"name": "front"}, "spec": {"type": "LoadBalancer", "ports": [{"port": 80}]}});
    let mut all = json!({"web": annotated(resource("Deployment", "web"), "timeoutSeconds", "1")});
    rig.declare(&all);
    rig.run(UP).fails().says("web was applied, but is not ready: timed out after 1s waiting for");
    let state = rig.export();
    state.assert_valid();
    assert_eq!(state.resource("web")["id"], format!("{}/web", rig.namespace));

    let waiting = json!({"waiting": {"reason": "ErrImagePull", "message": "no such image"}});
    let container = json!({"name": "main", "image": "none", "imageID": "", "ready": false, "restartCount": 0, "state": waiting});
    let stuck = json!({"containerStatuses": [container]});
    wait_until("a pod is pending", || rig.cluster.report_pods(&rig.namespace, &stuck) > 0);
    all["web"] = resource("Deployment", "web");
    all["front"] = object("core/v1:Service", balanced);
    let marked = object("core/v1:ConfigMap", json!({"metadata": {"name": "marked"}}));
    all["marked"] = annotated(marked, "waitFor", "jsonpath={.data.state}=done");
    rig.declare(&all);
    let mut up = rig.spawn(UP);
    up.wait_for_output("waiting for replicas to be available: 0 of 1");
    up.wait_for_output("container main: ErrImagePull: no such image");
    up.wait_for_output("waiting for a load balancer to give it an address");
    up.wait_for_output("waiting for .data.state to be done");
    rig.cluster.run_pods(&rig.namespace);
    let status = json!({"status": {"loadBalancer": {"ingress": [{"hostname": "front.invalid"}]}}});
    rig.cluster.request("PATCH", &rig.path_of("v1", "services/front/status"), &status).succeeds();
    let held = json!({"data": {"state": "done"}, "metadata": {"finalizers": ["example.com/hold"]}});
    rig.cluster.request("PATCH", &rig.path_of("v1", "configmaps/marked"), &held).succeeds();
    up.wait().succeeds();
    let state = rig.export();
    assert_eq!(state.resource("front")["outputs"]["status"], status["status"]);
    assert_eq!(state.resource("web")["outputs"]["status"]["availableReplicas"], 1);
    rig.ok(SETTLED);

    let mut destroy = rig.spawn(&["destroy", "--yes", "--skip-preview"]);
    destroy.wait_for_output("waiting for its finalizers: example.com/hold");
    let released = json!({"metadata": {"finalizers": null}});
    rig.cluster.request("PATCH", &rig.path_of("v1", "configmaps/marked"), &released).succeeds();
    destroy.wait().succeeds();
    assert_eq!(rig.find("v1", "pods").unwrap()["items"], json!([]));
}

#[test]
fn an_interrupted_wait_keeps_the_object_and_a_failed_job_can_be_replaced() {
    let rig = Rig::new();
    let mut job = annotated(resource("Job", "task"), "replaceUnready", "true");
    job["properties"]["spec"]["backoffLimit"] = 0.into();
    rig.declare(&json!({"task": job}));
    let mut up = rig.spawn(UP);
    up.wait_for_output("waiting for it to complete");
    up.ctrl_c();
    up.wait().fails();
    let state = rig.export();
    assert!(state.pending_operations().is_empty());
    assert!(state.resource("task")["initErrors"][0].as_str().unwrap().contains("cancelled"));

    let end = |phase| {
        wait_until("a pod is pending", || {
            rig.cluster.report_pods(&rig.namespace, &json!({"phase": phase})) > 0
        });
    };
    end("Failed");
    let mut up = rig.spawn(UP);
    up.wait_for_output("waiting for it to complete");
    end("Failed");
    up.wait().fails().says("BackoffLimitExceeded");
    assert!(step_of(&rig.plan(&[]), "task").starts_with("replace"));
    let up = rig.spawn(UP);
    end("Succeeded");
    up.wait().succeeds();
    rig.ok(SETTLED);
}

#[test]
fn a_create_that_was_killed_while_it_waited_is_adopted_with_its_fields() {
    let rig = Rig::new();
    let mut all = json!({"store": resource("StatefulSet", "store")});
    all["store"]["properties"]["metadata"]["labels"] = json!({"round": "1"});
    rig.declare(&all);
    let mut up = rig.spawn(UP);
    up.wait_for_output("waiting for replicas to be ready: 0 of 1");
    up.kill();
    rig.run(UP).fails().says("--import-pending-creates");
    let urn = "urn:pulumi:dev::demo::kubernetes:apps/v1:StatefulSet::store";
    let id = format!("{}/store", rig.namespace);
    rig.ok(&["refresh", "--yes", "--import-pending-creates", urn, "--import-pending-creates", &id]);
    rig.cluster.run_pods(&rig.namespace);
    all["store"]["properties"]["metadata"]["labels"] = json!({});
    all["agent"] = resource("DaemonSet", "agent");
    rig.deploy(&all).says("1 updated").says("1 created");
    let live = rig.find("apps/v1", "statefulsets/store").unwrap();
    assert_eq!(
        (&live["metadata"]["labels"], &live["status"]["readyReplicas"]),
        (&Json::Null, &json!(1))
    );
    rig.ok(SETTLED);
}
