rsvp_tests(ui_tests LABEL unit USES rsvp_ui story)
