def test_the_list_is_brief_and_a_command_s_own_help_is_whole(waveport):
    assert "Exit status" not in waveport("--help").out
    assert "Exit status" in waveport("retarget", "--help").out
