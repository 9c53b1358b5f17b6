rsvp_tests(app_tests LABEL unit USES rsvp_app story libdeflate::libdeflate protozero::protozero)
