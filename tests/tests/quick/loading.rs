//! Both ways of loading the agent at launch.

use std::fs;

use sandweft_tests::{Folder, Java, Loading, jdks};

#[test]
fn each_file_works_alone_in_an_empty_folder_and_is_silent() {
    for jdk in jdks() {
        for loading in Loading::BOTH {
            let (home, file) = (Folder::new(), loading.file());
            let copy = home.join(file.file_name().unwrap());
            fs::copy(&file, &copy).unwrap();
            let options = "reporter=file,outputDir=records,durationProfiling=workload.Hello.main";
            let agent = format!("{}{}={options}", loading.flag(), copy.display());
            let run = Java::new("workload.Hello").on(jdk).option(agent).run();

            assert_eq!(run.stdout, "hello\n");
            assert_eq!(run.stderr, "");
            assert_eq!(run.records().calls("workload.Hello.main"), 1);
            assert_eq!(run.folder.list("."), ["records"]);
            assert_eq!(home.list(".").len(), 1);
        }
    }
}
