# The HTML report in a real browser.
rsvp_tests(html_tests LABEL system USES rsvp_formats rsvp_platform story)
target_sources(html_tests PRIVATE ../system/support/child.cpp)
