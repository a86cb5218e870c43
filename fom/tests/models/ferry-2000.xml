<?xml version="1.0"?>
<!DOCTYPE objectModel SYSTEM "hla.dtd">
<objectModel name="Ferry" purpose="A ferry and its café">
  <objects>
    <objectClass name="HLAobjectRoot">
      <objectClass name="Boat">
        <attribute name="Heading" dimensions="Lane" transportation="HLAbestEffort" order="Receive"/>
        <objectClass name="Ferry">
          <attribute name="Cars" dimensions="NA" transportation="HLAreliable" order="TimeStamp"/>
        </objectClass>
      </objectClass>
    </objectClass>
  </objects>
  <interactions>
    <interactionClass name="HLAinteractionRoot">
      <interactionClass name="Horn" dimensions="Lane" transportation="HLAbestEffort" order="TimeStamp">
        <parameter name="Blasts"/>
      </interactionClass>
    </interactionClass>
  </interactions>
  <dimensions>
    <dimension name="Lane"/>
  </dimensions>
</objectModel>
