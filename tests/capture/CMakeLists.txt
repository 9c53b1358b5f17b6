rsvp_tests(capture_tests LABEL unit USES rsvp_capture)
