//! The backends on real servers, and on the fake of Google Cloud Storage.
#![allow(clippy::unwrap_used)]

/// Runs each scenario of the calling module on each of the places.
macro_rules! on_each {
    ($places:tt, $($scenario:ident),* $(,)?) => {
        $(on_each!(@one $scenario $places);)*
    };
    (@one $scenario:ident [$($name:ident: $place:expr),*]) => {
        mod $scenario {
            use plumb_testkit::services::Store;
            $(
                #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
                async fn $name() {
                    super::$scenario($place).await;
                }
            )*
        }
    };
}

mod contract;
mod faults;
mod fencing;
mod fixture;
mod urls;
