# The runner's image needs uetdrill and the stack under test.
uet-captures:
  script:
    - examples/ci/run
  artifacts:
    when: always
    paths: [results]
    reports:
      junit: results/*/junit.xml
