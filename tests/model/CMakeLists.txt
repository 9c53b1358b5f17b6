rsvp_tests(model_tests LABEL unit USES rsvp_model)
