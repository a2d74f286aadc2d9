#pragma once

#include <streamgauge/plugin.h>

#include <string_view>

// Plants a fault that shows only at scale, under contention or rarely. Its name has the form
// RULE/FAULT, where RULE is the rule that must catch it. Other names change nothing.
void plant_load_fault(sg_plugin& table, std::string_view fault);
