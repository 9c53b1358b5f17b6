rsvp_tests(analysis_tests LABEL unit USES story)
