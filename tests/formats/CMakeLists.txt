rsvp_tests(formats_tests LABEL unit USES rsvp_formats story)
